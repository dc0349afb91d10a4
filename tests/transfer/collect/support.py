"""A phone that speaks as Collect does, and a book for it."""

from uuid import uuid4
from xml.etree import ElementTree

from tests.support import photos

FIELDS = {
    "parameters": [
        {"key": "ph", "type": "number", "min": 0, "max": 14},
        {"key": "pests", "type": "multi", "levels": ["aphid", "mite"], "required": False},
    ],
    "context": [
        {"key": "plot", "type": "subject"},
        {"key": "remark", "type": "note"},
        {"key": "leaf", "type": "photo"},
        {"key": "voice", "type": "file", "media": "audio"},
        {
            "key": "plants",
            "type": "repeat",
            "fields": [
                {"key": "height", "type": "number", "required": False},
                {"key": "close_up", "type": "photo", "required": False},
            ],
        },
    ],
}
RUST, MINER = photos.jpeg("rust"), photos.jpeg("miner")
FLAGGED = "/books/soil/records/flagged"


def entries(response):
    """Return each entry of a form list or a manifest."""
    root = ElementTree.fromstring(response.raise_for_status().content)
    return [{part.tag.partition("}")[2]: part.text for part in entry} for entry in root]


class Form(dict):
    """A filled form. As a dict, it names its record for the API's clients."""

    def __init__(self, listed, answers, edits=None, instance=None):
        self.instance = instance or str(uuid4())
        super().__init__(id=edits["id"] if edits else self.instance)
        replaced = f"<orx:deprecatedID>uuid:{edits.instance}</orx:deprecatedID>" if edits else ""
        self.xml = (
            f'<data xmlns:orx="http://openrosa.org/xforms" id="{listed["formID"]}" '
            f'version="{listed["version"]}">{answers}<orx:meta>'
            f"<orx:instanceID>uuid:{self.instance}</orx:instanceID>{replaced}</orx:meta></data>"
        ).encode()
        self.page = f"/books/soil/records/{self['id']}"


class Phone:
    def __init__(self, book, name="North field"):
        made = book.admin.call("POST", "/terminals", {"name": name})
        self.id, self.token, self.url = made["id"], made["token"], made["odk_url"]
        self.http = book.site.visitor()
        self.refresh()

    def refresh(self):
        [self.listed] = entries(self.http.get(f"{self.url}/formList?deviceID=collect:1"))
        return self.listed

    def fill(self, answers, **more):
        return Form(self.listed, answers, **more)

    def post(self, xml, files=None):
        parts = {"xml_submission_file": ("submission.xml", xml, "text/xml")}
        parts |= {name: (name, data) for name, data in (files or {}).items()}
        return self.http.post(f"{self.url}/submission", files=parts)

    def send(self, form, files=None):
        """Return the status of the reply."""
        return self.post(form.xml, files).status_code

    def enter(self, answers, files=None, status=201, **more):
        form = self.fill(answers, **more)
        reply = self.post(form.xml, files)
        assert reply.status_code == status, reply.text
        return form
