"""The tabs and sections at the top of a page, and the right that each needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from taskbook.services.books.access import Right, Visit

UrlFor = Callable[[str], str]


@dataclass(frozen=True)
class MenuItem:
    """A tab of a book, or one of a tab's `sections`. Only those with the right see it."""

    title: str
    route: str
    right: Right
    sections: Sequence["MenuItem"] = ()
    needs_photos: bool = False

    def is_shown_to(self, visit: Visit) -> bool:
        has_photos = bool(visit.book.spec.photo_fields)
        return visit.may(self.right) and (has_photos or not self.needs_photos)


PROGRESS_SECTIONS = (
    MenuItem("Forecast", "show_progress", Right.WATCH),
    MenuItem("What if", "show_what_if", Right.WATCH),
    MenuItem("Staffing", "staffing_form", Right.MANAGE),
    MenuItem("Stages", "show_stages", Right.WATCH),
    MenuItem("How much is enough", "how_much_is_enough", Right.WATCH),
    MenuItem("Take over", "show_takeover", Right.WATCH),
    MenuItem("Alerts", "list_alerts", Right.MANAGE),
)
LABEL_SECTIONS = (
    MenuItem("Queue", "next_record", Right.LABEL),
    MenuItem("Gallery", "show_gallery", Right.LABEL, needs_photos=True),
    MenuItem("My labels", "list_own_labels", Right.LABEL),
    MenuItem("Questions", "list_asked", Right.LABEL),
    MenuItem("Disputes", "list_disputes", Right.LABEL),
    MenuItem("Second look", "next_second_look", Right.LABEL),
    MenuItem("Share out", "list_parts", Right.MANAGE),
    MenuItem("Agreement", "show_agreement", Right.LABEL),
    MenuItem("Rules", "edit_rules", Right.LABEL),
)
ASK_SECTIONS = (
    MenuItem("One case", "ask_case", Right.ASK),
    MenuItem("Many cases", "ask_file_form", Right.ASK),
    MenuItem("Your questions", "list_questions", Right.ASK),
    MenuItem("Ranking", "show_ranking", Right.READ),
    MenuItem("Fuzzy estimate", "fuzzy_estimate", Right.READ),
    MenuItem("Series", "show_series", Right.ASK),
    MenuItem("Costs", "edit_costs", Right.MANAGE),
    MenuItem("Wording", "wording_form", Right.MANAGE),
)
RECORDS_SECTIONS = (
    MenuItem("Table", "list_records", Right.READ),
    MenuItem("Subjects", "list_subjects", Right.READ),
    MenuItem("Data health", "data_health", Right.READ),
    MenuItem("Flagged", "list_flagged", Right.MANAGE),
    MenuItem("Import and export", "list_imports", Right.MANAGE),
    MenuItem("Late results", "late_results", Right.MANAGE),
    MenuItem("Erasure", "show_erasure", Right.MANAGE),
)
TRAINING_SECTIONS = (
    MenuItem("Runs", "show_runs", Right.WATCH),
    MenuItem("The model", "show_model", Right.WATCH),
    MenuItem("What it learnt", "show_learnt", Right.READ),
    MenuItem("Still right?", "still_right", Right.WATCH),
    MenuItem("Compare", "compare_runs", Right.WATCH),
    MenuItem("Other recipes", "list_recipes", Right.MANAGE),
)
DESIGN_SECTIONS = (
    MenuItem("Designer", "draft_form", Right.MANAGE),
    MenuItem("ODK form", "show_form", Right.MANAGE),
)
SETTINGS_SECTIONS = (
    MenuItem("Settings", "settings_form", Right.MANAGE),
    MenuItem("Audit", "audit_book", Right.MANAGE),
)
BOOK_TABS = (
    MenuItem("Progress", "show_progress", Right.WATCH, PROGRESS_SECTIONS),
    MenuItem("Enter", "terminal", Right.ENTER),
    MenuItem("Label", "next_record", Right.LABEL, LABEL_SECTIONS),
    MenuItem("Ask", "ask_case", Right.ASK, ASK_SECTIONS),
    MenuItem("Records", "list_records", Right.READ, RECORDS_SECTIONS),
    MenuItem("Training", "show_runs", Right.WATCH, TRAINING_SECTIONS),
    MenuItem("Terminals", "list_terminals", Right.MANAGE),
    MenuItem("Design", "draft_form", Right.MANAGE, DESIGN_SECTIONS),
    MenuItem("Settings", "settings_form", Right.MANAGE, SETTINGS_SECTIONS),
)
# Each title with its route. Only an admin of the server sees these.
SERVER_TABS = {"Status": "show_status", "Users": "list_users", "Audit": "audit_server"}


@dataclass(frozen=True)
class MenuLink:
    title: str
    url: str
    is_current: bool


@dataclass(frozen=True)
class Menu:
    """What one page shows: the tabs, and the sections of the tab that it is under."""

    label: str = ""
    tabs: Sequence[MenuLink] = ()
    sections: Sequence[MenuLink] = ()


def book_menu(visit: Visit, path: str, url_for: UrlFor) -> Menu:
    """Return the menu of the book's page at `path`, with only what the visitor may open."""
    tabs = []
    sections = []
    for tab in BOOK_TABS:
        url = url_for(tab.route)
        is_current = _tab_of(url) == _tab_of(path)
        if tab.is_shown_to(visit):
            tabs.append(MenuLink(tab.title, url, is_current))
        if is_current:
            sections = _section_links(tab, visit, path, url_for)
    return Menu("Book", tabs, sections)


def _section_links(tab: MenuItem, visit: Visit, path: str, url_for: UrlFor) -> list[MenuLink]:
    urls = {item.title: url_for(item.route) for item in tab.sections if item.is_shown_to(visit)}
    return [MenuLink(title, url, is_current=url == path) for title, url in urls.items()]


def server_menu(path: str, url_for: UrlFor) -> Menu:
    """Return the server's tabs, or an empty menu if the page at `path` is under none of them."""
    urls = {title: url_for(route) for title, route in SERVER_TABS.items()}
    tabs = [MenuLink(title, url, _tab_of(url) == _tab_of(path)) for title, url in urls.items()]
    return Menu("Server", tabs) if any(tab.is_current for tab in tabs) else Menu()


def _tab_of(path: str) -> str:
    """Return the part of a path that all the pages under one tab share.

    >>> _tab_of("/books/soil/label/rules"), _tab_of("/books/soil"), _tab_of("/users/access")
    ('books/label', 'books/progress', 'users')
    """
    match path.split("/"):
        case ["", "books", _]:
            return "books/progress"
        case ["", "books", _, tab, *_]:
            return f"books/{tab}"
        case ["", first, *_]:
            return first
    return ""
