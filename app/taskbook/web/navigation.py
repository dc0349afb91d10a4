"""The tabs and sections at the top of a page, who sees each, and its page in the manual."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass

from taskbook.services.books.access import Right, Visit
from taskbook.services.insights.tools import Tool

UrlFor = Callable[[str], str]


@dataclass(frozen=True)
class Section:
    """A page under a tab. Those below its address belong to it too."""

    title: str
    route: str
    right: Right
    manual: str
    is_seldom: bool = False  # It is folded away under "More".
    tool: Tool | None = None  # It is offered only in a book that has this.


@dataclass(frozen=True)
class Tab:
    """It opens the first of its sections that the visitor is offered."""

    title: str
    sections: Sequence[Section]


OVERVIEW = Tab(
    "Overview",
    (
        Section("At a glance", "show_glance", Right.WATCH, "admin"),
        Section("Forecast", "show_progress", Right.WATCH, "forecast"),
        Section("How much is enough", "how_much_is_enough", Right.WATCH, "goal"),
        Section("Alerts", "list_alerts", Right.MANAGE, "alerts"),
        Section("What if", "show_what_if", Right.WATCH, "forecast", is_seldom=True),
        Section("Staffing", "staffing_form", Right.MANAGE, "forecast", is_seldom=True),
        Section("Stages", "show_stages", Right.WATCH, "forecast", is_seldom=True),
    ),
)
RECORDS = Tab(
    "Records",
    (
        Section("Table", "list_records", Right.READ, "table"),
        Section("Reports", "show_report", Right.READ, "reports"),
        Section("Map", "show_map", Right.READ, "reports", tool=Tool.MAP),
        Section("Monthly report", "show_monthly", Right.READ, "reports"),
        Section("Import and export", "list_imports", Right.MANAGE, "spreadsheets"),
        Section("Subjects", "list_subjects", Right.READ, "subjects", is_seldom=True),
        Section("Data health", "data_health", Right.READ, "admin", is_seldom=True),
        Section("Flagged", "list_flagged", Right.MANAGE, "collect", is_seldom=True),
        Section("Late results", "late_results", Right.MANAGE, "spreadsheets", is_seldom=True),
        Section("Erasure", "show_erasure", Right.MANAGE, "admin", is_seldom=True),
    ),
)
LABEL = Tab(
    "Label",
    (
        Section("Queue", "next_record", Right.LABEL, "expert"),
        Section("Gallery", "show_gallery", Right.LABEL, "photos", tool=Tool.GALLERY),
        Section("My labels", "list_own_labels", Right.LABEL, "expert"),
        Section("Questions", "list_asked", Right.LABEL, "expert"),
        Section("Disputes", "list_disputes", Right.LABEL, "expert"),
        Section("Second look", "next_second_look", Right.LABEL, "expert", is_seldom=True),
        Section("Agreement", "show_agreement", Right.LABEL, "expert", is_seldom=True),
        Section("Rules", "edit_rules", Right.LABEL, "expert", is_seldom=True),
        Section("Share out", "list_parts", Right.MANAGE, "expert", is_seldom=True),
    ),
)
ASK = Tab(
    "Ask",
    (
        Section("One case", "ask_case", Right.ASK, "answers"),
        Section("Many cases", "ask_file_form", Right.ASK, "answers"),
        Section("Your questions", "list_questions", Right.ASK, "answers"),
        Section("Ranking", "show_ranking", Right.READ, "questions", tool=Tool.RANKING),
        Section("Fuzzy estimate", "fuzzy_estimate", Right.READ, "questions", tool=Tool.FUZZY),
        Section("Series", "show_series", Right.ASK, "questions", tool=Tool.SERIES),
        Section("Advice", "wording_form", Right.MANAGE, "answers", is_seldom=True),
        Section("Costs", "edit_costs", Right.MANAGE, "answers", is_seldom=True),
    ),
)
MODEL = Tab(
    "Model",
    (
        Section("How good it is", "show_model", Right.WATCH, "training"),
        Section("What it learnt", "show_learnt", Right.READ, "expert"),
        Section("Still right?", "still_right", Right.WATCH, "answers"),
        Section("Runs", "show_runs", Right.WATCH, "training"),
        Section("Take over", "show_takeover", Right.WATCH, "takeover", is_seldom=True),
        Section("Compare", "compare_runs", Right.WATCH, "training", is_seldom=True),
        Section("Other recipes", "list_recipes", Right.MANAGE, "training", is_seldom=True),
    ),
)
SETTINGS = Tab(
    "Settings",
    (
        Section("People and settings", "settings_form", Right.MANAGE, "admin"),
        Section("Terminals", "list_terminals", Right.MANAGE, "admin"),
        Section("Design", "draft_form", Right.MANAGE, "forms"),
        Section("ODK form", "show_form", Right.MANAGE, "odk", is_seldom=True),
        Section("Change a kind", "kind_form", Right.MANAGE, "starting-over", is_seldom=True),
        Section("Audit", "audit_book", Right.MANAGE, "admin", is_seldom=True),
        Section("Copy, archive or delete", "book_form", Right.MANAGE, "starting-over", True),
    ),
)
ENTER = Tab("Enter", (Section("Enter", "terminal", Right.ENTER, "operator"),))

# Each title with its route and its page of the manual. Only an admin of the server sees these.
SERVER_TABS = (
    ("Status", "show_status", "running"),
    ("Users", "list_users", "admin"),
    ("Audit", "audit_server", "admin"),
)


@dataclass(frozen=True)
class MenuLink:
    title: str
    url: str
    is_current: bool


@dataclass(frozen=True)
class Menu:
    """What one page shows: the tabs, the sections of the tab that it is under, and its help."""

    label: str = ""
    tabs: Sequence[MenuLink] = ()
    sections: Sequence[MenuLink] = ()
    more: Sequence[MenuLink] = ()
    manual: str = "index"


def tabs_for(visit: Visit) -> Sequence[Tab]:
    """Return the tabs, first the one that matters most to the visitor's role."""
    if visit.may(Right.MANAGE):
        return (OVERVIEW, RECORDS, LABEL, ASK, MODEL, SETTINGS)
    if visit.book.archived_at:
        return (OVERVIEW, RECORDS, ASK, MODEL)
    return (LABEL, ENTER, OVERVIEW, RECORDS, ASK, MODEL)


def first_url(visit: Visit, url_for: UrlFor) -> str:
    """Return the page on which the book opens for this visitor."""
    first_sections = (tab.sections[0] for tab in tabs_for(visit))
    return next(url_for(section.route) for section in first_sections if visit.may(section.right))


def book_menu(visit: Visit, tools: Collection[Tool], path: str, url_for: UrlFor) -> Menu:
    """Return the menu of the book's page at `path`, with only what the visitor may open."""
    urls = {
        section: url_for(section.route)
        for tab in tabs_for(visit)
        for section in tab.sections
        if visit.may(section.right)
    }
    around = [section for section, url in urls.items() if _is_under(path, url)]
    current = max(around, key=lambda section: len(urls[section]), default=None)
    tabs = []
    sections: list[MenuLink] = []
    more: list[MenuLink] = []
    for tab in tabs_for(visit):
        offered = [
            section
            for section in tab.sections
            if section in urls and (section.tool in (None, *tools) or section is current)
        ]
        if offered:
            tabs.append(MenuLink(tab.title, urls[offered[0]], current in offered))
        for section in offered if current in offered else ():
            link = MenuLink(section.title, urls[section], section is current)
            (more if section.is_seldom and not link.is_current else sections).append(link)
    return Menu("Book", tabs, sections, more, current.manual if current else "index")


def server_menu(path: str, url_for: UrlFor) -> Menu:
    """Return the server's tabs, or an empty menu if the page at `path` is under none of them."""
    urls = [(title, url_for(route)) for title, route, _ in SERVER_TABS]
    tabs = [MenuLink(title, url, _is_under(path, url)) for title, url in urls]
    for tab, (*_, manual) in zip(tabs, SERVER_TABS, strict=True):
        if tab.is_current:
            return Menu("Server", tabs, manual=manual)
    return Menu()


def _is_under(path: str, url: str) -> bool:
    """Return True if the path is this address, or lies below it.

    >>> _is_under("/books/soil/label/rules", "/books/soil/label"), _is_under("/users2", "/users")
    (True, False)
    """
    return f"{path}/".startswith(f"{url}/")
