"""One form with groups, nested repeats and a cascade, as both an XLSForm and a spec."""

from pyxform.xls2xform import convert

from taskbook.spec import Spec

PLOTS = [{"name": f"p{at}", "label": f"Plot {at}", "farm": str(at % 7)} for at in range(60)]
PESTS = [{"name": name, "label": name.title()} for name in ("aphid", "mite", "rust")]
KINDS = {
    "integer": {"type": "number", "whole": True},
    "decimal": {"type": "number"},
    "text": {"type": "note"},
    "calculate": {"type": "note"},
    "date": {"type": "date"},
    "dateTime": {"type": "date", "with_time": True},
    "time": {"type": "time"},
    "geopoint": {"type": "point"},
    "geoshape": {"type": "route", "closed": True},
    "select_one plots": {"type": "choice", "levels": PLOTS},
    "select_multiple pests": {"type": "multi", "levels": PESTS},
}


def ask(kind, name, *inner, **logic):
    return kind, name, inner, logic


def work_out(name, calculation, kind="calculate"):
    return ask(kind, name, calculation=calculation)


LEAF = ask(
    "repeat",
    "leaf",
    ask("integer", "spots", constraint=". <= ${height}", required="${height} > 2"),
    work_out("tag", "concat(${at}, '.', position(..), ':', ${spots})"),
    work_out("leaves", "count(${leaf})"),
)
PLANT = ask(
    "repeat",
    "plant",
    work_out("at", "position(..)"),
    ask("decimal", "height", constraint=". > 0 and . < ${farm} * 3"),
    ask("group", "tall", LEAF, relevant="${height} > 1"),
    work_out("plant_spots", "sum(${spots})"),
    work_out("own_row", "count(${plant})"),
    work_out("own_height", "sum(${height})"),
    work_out("near", "count(instance('plots')/root/item[farm = ${at}])"),
    ask("text", "remark", relevant="position(..) = 2 or selected(${pests}, 'mite')"),
)
SURVEY = [
    work_out("ahead", "${farm} * 1.5"),
    ask("integer", "farm", required="true()"),
    ask("select_one plots", "plot", choice_filter="farm = ${farm} or name = 'p0'"),
    ask("select_multiple pests", "pests", constraint="count-selected(.) < 3"),
    ask("decimal", "rate"),
    ask("text", "code", constraint="regex(., '[A-Z]{2}\\d+')"),
    ask("text", "blank"),
    ask("date", "sown"),
    ask("date", "seen", constraint=". >= ${sown}"),
    ask("dateTime", "began"),
    ask("time", "hour"),
    ask("geopoint", "gate"),
    ask("geoshape", "edge"),
    ask("group", "more", ask("integer", "extra"), relevant="${rate} > 2"),
    PLANT,
    work_out("days", "${seen} - ${sown}", "integer"),
    work_out("third", "${rate} * 10 div 3", "integer"),
    work_out("due", "date(${sown} + 30)", "date"),
    work_out("is_wet", "${rate} > 1"),
    work_out("wetness", "if(${is_wet}, ${rate} div 7000, ${extra} * 3000000000)"),
    work_out("title", "jr:choice-name(${plot}, '${plot}')"),
    work_out("mean", "sum(${height}) div count(${plant})"),
    work_out("all_spots", "sum(${spots})"),
    work_out("tall_ones", "count(${plant}[${height} > 2])"),
    work_out("tags", "join(' ', ${tag})"),
    work_out("second", "indexed-repeat(${spots}, ${plant}, 2, ${leaf}, 1)"),
]


def xform():
    def rows(items):
        for kind, name, inner, logic in items:
            row = {"type": f"begin {kind}" if inner else kind, "name": name, **logic}
            yield row if "calculation" in logic else row | {"label": name}
            yield from rows(inner)
            if inner:
                yield {"type": f"end {kind}"}

    lists = {"plots": PLOTS, "pests": PESTS}
    choices = [{"list_name": name, **row} for name, listed in lists.items() for row in listed]
    sheets = {"survey": list(rows(SURVEY)), "choices": choices}
    headers = {
        f"{sheet}_header": [{column: None for row in rows for column in row}]
        for sheet, rows in sheets.items()
    }
    return convert(sheets | headers, form_name="data").xform


def spec():
    groups = []

    def fields(items, group=""):
        for kind, name, inner, logic in items:
            item = {"key": name, "group": group, **logic}
            if kind == "group":
                groups.append(item)
                yield from fields(inner, name)
                continue
            item |= KINDS.get(kind) or {"type": "repeat", "fields": list(fields(inner))}
            item |= {"required_if": item.get("required", ""), "required": False}
            if "levels" in item:
                item["levels"] = [{"key": r["name"], "title": r["label"]} for r in item["levels"]]
                item["source"] = {"name": kind.split()[1], "filter": item.pop("choice_filter", "")}
            yield item

    return Spec(
        parameters=[],
        context=list(fields(SURVEY)),
        targets=[{"key": "yield", "type": "number", "min": 0, "max": 9}],
        groups=groups,
        lists={"plots": PLOTS, "pests": PESTS},
    )


def record(random):
    """Return a record with some gaps, and some answers that break their constraints."""

    def with_gaps(**values):
        return {key: value for key, value in values.items() if random.random() > 0.15}

    def plant():
        leaves = [with_gaps(spots=random.randint(0, 5)) for _ in range(random.randint(1, 3))]
        return with_gaps(height=random.choice([0.5, 2, 2.25, 7]), remark="ok") | {"leaf": leaves}

    def day():
        return f"{random.randint(2023, 2025)}-{random.randint(1, 12):02}-{random.randint(1, 28):02}"

    corners = [[52.5, 13.4], [52.5, 13.41], [52.5 + random.randint(1, 9) / 100, 13.4], [52.5, 13.4]]
    return with_gaps(
        farm=random.randint(0, 7),
        plot="p0",
        pests=random.sample([pest["name"] for pest in PESTS], random.randint(1, 3)),
        rate=random.choice([0, 0.1, 1.005, 2.5, -2.5, 1234.5678]),
        code=random.choice(["AB12", "xAB12", "12", " 3,5 ", "é  ж"]),
        sown=day(),
        seen=day(),
        began=f"{day()}T{random.choice(['23:30', '00:15'])}:00.000{random.choice(['Z', '+05:30'])}",
        hour=f"{random.randint(5, 23):02}:45",
        gate=[52.502, random.choice([13.401, 0.0004]), 30, 5],
        edge=corners,
        extra=random.randint(1, 9),
    ) | {"plant": [plant() for _ in range(random.randint(1, 3))]}
