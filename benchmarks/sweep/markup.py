"""A page's links, and its forms as a browser would post them untouched."""

from dataclasses import dataclass, field
from html.parser import HTMLParser


@dataclass
class Form:
    action: str
    fields: dict = field(default_factory=dict)
    buttons: list = field(default_factory=list)

    def posts(self):
        """Yield the address and the fields that each button sends."""
        for button in self.buttons:
            pressed = {button["name"]: button.get("value") or ""} if "name" in button else {}
            yield button.get("formaction", self.action), self.fields | pressed


class Markup(HTMLParser):
    def __init__(self, response):
        super().__init__()
        self.path = response.url.path
        self.links = []
        self.forms = []
        self._form = self._select = self._textarea = None
        self.feed(response.text)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "a" and (given.get("href") or "").startswith("/"):
            self.links.append(given["href"])
        elif tag == "form" and given.get("method") == "post":
            self._form = Form(given.get("action") or self.path)
            self.forms.append(self._form)
        elif self._form and "disabled" not in given:
            self._add_control(tag, given)

    def _add_control(self, tag, given):
        name, fields = given.get("name"), self._form.fields
        if tag == "button" and given.get("type") != "button":
            self._form.buttons.append(given)
        elif tag == "select":
            self._select = name
        elif tag == "option" and self._select:
            if "selected" in given or self._select not in fields:
                fields[self._select] = given.get("value") or ""
        elif tag == "textarea" and name:
            self._textarea = name
            fields[name] = ""
        elif tag == "input" and name and given.get("type") != "file":
            if given.get("type") not in ("checkbox", "radio"):
                fields.setdefault(name, []).append(given.get("value") or "")
            elif "checked" in given:
                fields.setdefault(name, []).append(given.get("value") or "on")

    def handle_data(self, text):
        if self._textarea:
            self._form.fields[self._textarea] += text

    def handle_endtag(self, tag):
        if tag == "form":
            self._form = None
        elif tag in ("select", "textarea"):
            self._select = self._textarea = None
