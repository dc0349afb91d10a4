"""A small scouting form with logic, a multi-select, a repeat and a file."""

PESTS = {"key": "pests", "type": "multi", "levels": ["aphid", "mite", "leaf rust"]}
PLOTS = {
    "parameters": [
        PESTS | {"required": False},
        {"key": "total", "type": "number", "calculation": "sum(${height})"},
        {"key": "sick", "type": "number", "whole": True, "group": "survey"}
        | {"constraint": ". <= ${seen}", "constraint_message": "At most ${seen}."},
    ],
    "context": [
        {"key": "plot", "type": "subject"},
        {"key": "seen", "type": "number", "whole": True, "min": 0},
        {"key": "hello", "type": "notice"},
        {"key": "sown", "type": "date"},
        {"key": "age", "type": "number", "calculation": "today() - ${sown}"},
        {"key": "both", "type": "number", "calculation": "${seen} + ${total}"},
        {"key": "why", "type": "note", "required_if": "${sick} > 5"},
        {"key": "zone", "type": "choice", "levels": ["north", "south"]},
        {"key": "farm", "type": "choice", "levels": []}
        | {"source": {"name": "farms", "filter": "zone = ${zone}"}},
        {"key": "sound", "type": "file"},
        {
            "key": "plants",
            "type": "repeat",
            "fields": [
                {"key": "height", "type": "number", "min": 0, "max": 9},
                {"key": "double", "type": "number", "calculation": "2 * ${height}"},
                {"key": "remark", "type": "note", "required": False},
                {"key": "leaf", "type": "photo", "required": False},
            ],
        },
    ],
    "groups": [{"key": "survey", "relevant": "${seen} > 0"}],
    "lists": {"farms": [{"name": "hill", "zone": "north"}, {"name": "bay", "zone": "south"}]},
    "targets": [{"key": "yield", "type": "number"}],
}
SENT = {"seen": 10, "sick": 2, "plants": [{"height": 1}, {"height": 3}]}
STORED = SENT | {
    "plants": [{"height": 1, "double": 2}, {"height": 3, "double": 6}],
    "total": 4,
    "both": 14,
}
