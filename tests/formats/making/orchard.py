"""The orchard: every kind of field, three versions, a panel of simulated experts, and rules."""

import base64
import hashlib
import json
import struct
import zlib
from bisect import bisect

from tests.formats.making import internals
from tests.support.erasing import erase
from tests.support.photos import jpeg

GRADES = ["poor", "fair", "good"]
PH = {
    "key": "ph",
    "type": "number",
    "min": 0,
    "max": 14,
    "usual_min": 3,
    "usual_max": 10,
    "titles": {"ru": "Кислотность"},
    "help": "In water, one part to five.",
    "section": "Soil",
}
SOIL = {
    "key": "soil",
    "type": "choice",
    "levels": ["clay", {"key": "sand", "title": "Sandy", "titles": {"ru": "Песок"}}, "peat"],
    "section": "Soil",
    "carry_over": True,
}
IRRIGATED = {"key": "irrigated", "type": "boolean", "required": False}
WATER = {
    "key": "water",
    "type": "number",
    "min": 0,
    "max": 500,
    "unit": "mm",
    "shown_if": {"key": "irrigated", "levels": [True]},
}
SLOPE = {"key": "slope", "type": "number", "min": -45, "max": 45, "required": False}
DEPTH = {"key": "depth", "title": 'Depth, "A" layer', "type": "number", "min": 0, "max": 9}
DEPTH |= {"required": False}
CONTEXT = [
    {"key": "plot", "type": "subject"},
    {"key": "sample", "type": "reference"},
    {"key": "note", "type": "note"},
    {"key": "day", "type": "date"},
    {"key": "place", "type": "point"},
    {"key": "photo", "type": "photo"},
    {"key": "drain", "type": "note", "shown_if": {"key": "soil", "levels": ["peat"]}},
]
TARGETS = [
    {"key": "yield", "title": "Yield", "type": "number", "min": 0, "max": 100, "unit": "t/ha"},
    {"key": "grade", "type": "choice", "levels": GRADES, "ordered": True},
    {"key": "blight", "type": "boolean"},
]
# Each simulated expert's bias and spread on the yield, and chance of grading one too high.
PANEL = {"ann": (0, 0.5, 0), "bo": (4, 1, 0.4), "cy": (-2, 2.5, 0.3), "di": (1, 1, 0)}
CASES = [
    {"ph": 6.1, "soil": "sand", "irrigated": True, "water": 120},
    {"ph": 13.5, "soil": "loam", "irrigated": None, "depth": 2},
]


def picture(red, green, blue):
    """Return a PNG file of one colour."""

    def chunk(kind, data):
        check = zlib.crc32(kind + data)
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", check)

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 16, 16, 8, 2, 0, 0, 0))
    pixels = chunk(b"IDAT", zlib.compress((b"\0" + bytes([red, green, blue]) * 16) * 16))
    return b"\x89PNG\r\n\x1a\n" + header + pixels + chunk(b"IEND", b"")


class Orchard:
    def __init__(self, story):
        self.story = story
        self.book = story.site.create_book(
            slug="orchard",
            title="Orchard, «Северный»",
            description="Made-up plots, judged by simulated experts.",
            parameters=[PH, SOIL, IRRIGATED, WATER, SLOPE],
            targets=TARGETS,
            context=CONTEXT,
        )
        self.book.set_policy(
            quorum=3,
            agree_within={"yield": 4},
            guide="Judge the plot as it is today.",
            fact_targets=["blight"],
            tolerances={"yield": 0.5},
            offline_answers=True,
            goal_error=2,
        )
        self.terminal = self.book.terminal("East rows")
        self.experts = {name: self.book.member(name) for name in PANEL}
        for name in PANEL:
            internals.mark_simulated(story.db, name)

    def enter(self, values, **more):
        record = self.story.enter(self.terminal, values, **more)
        self.story.keep(self.book, record)
        return record

    def vote(self, record, target, **votes):
        for name, value in votes.items():
            self.experts[name].label(record, value, target)

    def post_as(self, name, path, fields=None):
        self.story.site.visitor(name).submit(self.book.path + path, fields).raise_for_status()

    def judge_plots(self, count):
        draw = self.story.random
        for number in range(count):
            values = {
                "ph": round(draw.uniform(4, 9), 2),
                "soil": draw.choice(["clay", "sand"]),
                "irrigated": draw.random() < 0.5,
                "plot": f"plot {number // 2}",
                "sample": f"S{number}",
            }
            if values["irrigated"]:
                values["water"] = draw.randrange(50, 300)
            truth = 65 - 5 * (values["ph"] - 6.5) ** 2 + 8 * (values["soil"] == "clay")
            grade = bisect([55, 65], truth)
            record = self.enter(values, entry_seconds=draw.uniform(20, 60))
            for name, (bias, spread, leniency) in PANEL.items():
                given = min(grade + 1, 2) if draw.random() < leniency else grade
                estimate = round(draw.gauss(truth + bias, spread), 1)
                self.experts[name].label(record, estimate, seconds=draw.randrange(10, 40))
                self.experts[name].label(record, GRADES[given], "grade")

    def enter_every_kind_of_value(self):
        """Enter a record whose two revisions each have a photo."""
        photos = [jpeg("rust"), jpeg("miner")]
        first, second = (f"data:image/jpeg;base64,{base64.b64encode(p).decode()}" for p in photos)
        values = {
            "ph": 4.1 + 0.2,
            "soil": "peat",
            "irrigated": True,
            "water": 0,
            "slope": -3.5,
            "plot": "Участок 7",
            "sample": "P-7",
            "note": 'Глина, "wet"\nby the ditch',
            "day": "2024-02-29",
            "place": [52.52, -13.405],
            "photo": first,
            "drain": "open",
        }
        record = self.enter(values)
        self.vote(record, "yield", bo=20)
        self.terminal.correct(record, values | {"ph": 4.4, "photo": second})
        self.experts["ann"].label(record, 40, low=35, high=45, comment="About")
        self.book.admin.label(record, True, "blight", source="fact")
        self.story.histories.append(record)
        for photo in photos:
            digest = hashlib.sha256(photo).hexdigest()
            self.story.photos.append(f"{self.book.path}/records/{record['id']}/photos/{digest}")

    def disagree(self):
        """Leave a dispute open, rule on another, abstain, and take a vote back."""
        disputed, ruled, doubted = (self.enter({"ph": ph, "soil": "clay"}) for ph in (5, 6, 7))
        self.vote(disputed, "yield", ann=60, bo=85, cy=30)
        self.vote(ruled, "yield", ann=70, bo=92, cy=45)
        ruling = {"record": ruled["id"], "target": "yield", "ruling:yield": "71"}
        self.story.post("/books/orchard/label/disputes", ruling | {"comment": "Weighed again"})
        self.vote(doubted, "yield", ann=None, bo=12)
        self.vote(doubted, "grade", ann=None, cy=None)
        self.post_as("bo", f"/label/{doubted['id']}/undo")
        self.story.histories += [disputed, ruled, doubted]

    def curate(self):
        """Leave a conflict, a send-back, an excluded record and a withdrawn one."""
        records = [self.enter({"ph": ph, "soil": "sand"}) for ph in (5.1, 5.2, 5.3, 5.4)]
        conflicting, sent_back, excluded, withdrawn = records
        other_values = {"values": {"ph": 8.1, "soil": "sand"}}
        assert self.terminal.statuses(conflicting | other_values) == ["conflict"]
        self.post_as("ann", f"/records/{sent_back['id']}/send-back", {"comment": "Measure again"})
        for status, record in (("excluded", excluded), ("withdrawn", withdrawn)):
            self.story.post("/books/orchard/records", {"status": status, "record": record["id"]})
        self.story.histories += records

    def revoke_a_terminal(self):
        """Return its token."""
        lost = self.book.terminal("Lost phone")
        self.story.keep(self.book, self.story.enter(lost, {"ph": 7.7, "soil": "clay"}))
        self.book.admin.call("DELETE", f"/terminals/{lost.id}")
        return lost.token

    def erase_a_subject(self):
        """Return the erased record as it was sent."""
        values = {"ph": 6.66, "soil": "clay", "plot": "Forgotten acre", "note": "Never again"}
        record = self.story.enter(self.terminal, values)
        self.vote(record, "yield", ann=70, bo=74, cy=69)
        erase(self.book, values["plot"])
        return record

    def word_the_answers(self):
        leaf = picture(40, 160, 60)
        bands = {"place-0": "50", "name-0": "low", "advice-0": "Add lime.", "name-1": "high"}
        path = "/books/orchard/ask/wording?target="
        self.story.post(f"{path}yield", bands, {"file-1": ("leaf.png", leaf)})
        self.story.post(f"{path}grade", {"place-0": "good", "advice-0": "Pick first."})
        self.story.photos.append(f"/books/orchard/media/{hashlib.sha256(leaf).hexdigest()}")

    def write_rules(self):
        """The first rules are replaced, which retracts their labels."""
        for ph in (3.2, 3.6):
            self.enter({"ph": ph, "soil": "sand"})
        for formula in ("5 * ph", "4 * ph + 1"):
            rules = {
                "yield": [{"when": "ph < 4", "then": formula}],
                "grade": [{"when": 'ph < 4 and soil == "sand"', "then": "poor"}],
            }
            self.book.set_policy(rules=rules)
            self.story.tick()

    def ask_the_experts(self):
        case = {"value:ph": "13.5", "value:soil": "clay"}
        self.story.post("/books/orchard/ask/questions", case)

    def publish_second_version(self):
        """It retires the slope and adds the depth."""
        self.book.publish(parameters=[PH, SOIL, IRRIGATED, WATER, DEPTH])
        self.enter({"ph": 6.8, "soil": "clay", "depth": 1.5}, version=2)

    def publish_third_version(self):
        """It adds a level and a parameter that the model has never seen, and a draft follows."""
        soil = SOIL | {"levels": [*SOIL["levels"], "loam"]}
        shaded = {"key": "shaded", "type": "boolean", "required": False}
        parameters = [PH, soil, IRRIGATED, WATER, DEPTH, shaded]
        self.book.publish(parameters=parameters)
        self.enter({"ph": 7.2, "soil": "loam", "shaded": False}, version=3)
        age = {"key": "age", "title": "Age of the trees", "type": "number", "min": 0, "max": 90}
        draft = {"parameters": [*parameters, age], "targets": TARGETS, "context": CONTEXT}
        self.story.post("/books/orchard/design", {"spec": json.dumps(draft)})

    def leave_a_vote_open(self):
        """Return the last vote on a record. Without weights its three grades would tie.

        The record is too small a change for the experts to be weighed anew, so weights that
        are worked out again from the labels differ from the stored ones.
        """
        record = self.enter({"ph": 4.3, "soil": "sand"})
        self.vote(record, "yield", bo=46, cy=43)
        self.vote(record, "grade", bo="fair", cy="good")
        votes = {"yield": 41, "grade": "poor"}
        return {"token": self.experts["ann"].token, "record": record["id"], "votes": votes}
