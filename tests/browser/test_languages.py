"""A book's texts and the terminal's own, in the operator's language."""

import re

import pytest
from playwright.sync_api import expect

from tests.browser.support import assert_accessible, await_service_worker, open_card, press
from tests.support.site import SOIL

pytestmark = pytest.mark.sqlite_only

PH, KIND = SOIL["parameters"]
PARAMETERS = [
    PH
    | {
        "min": 0.5,
        "usual_max": 9,
        "help": "Rinse the probe.",
        "helps": {"es": "Enjuague la sonda.", "es-MX": "Lave la sonda.", "fr": "Rincez la sonde."},
        "section": "Soil",
        "warning": "Lime?",
        "warnings": {"fr-CA": "De la chaux?"},
    },
    KIND | {"section": "Soil", "sections": {"es": "Suelo"}},
]
# Words the answer of a model that was trained before its target had Spanish titles.
OPINION = """async () => {
  const { fieldFrom, withTitlesOf } = await import("/static/spec.js");
  const { resultLines } = await import("/static/terminal/advice.js");
  const rust = { key: "rust", type: "choice", levels: [{ key: "mild" }] };
  const trained = { parameters: [], context: [], targets: [rust] };
  const levels = [{ key: "new" }, { key: "mild", titles: { es: "leve" } }];
  const newer = { ...trained, targets: [{ key: "rust", titles: { es: "Roya" }, levels }] };
  const target = fieldFrom(withTitlesOf(newer, trained).targets[0]);
  const said = { value: "mild", decision: "mild", chances: [1], plausible: [], tooRare: [] };
  const result = { widget: "chances", target, ...said };
  const band = { level: "mild", name: "Low", advice: "Wait.", advices: { es: "Espere." } };
  const [headline, , advice] = resultLines(result, [band]);
  return [headline.textContent, advice.textContent];
}"""


@pytest.fixture
def book(site):
    return site.create_book(parameters=PARAMETERS)


def test_a_phone_gets_its_regions_texts_and_switches_language_with_no_network(site, book, browsers):
    phone = browsers.phone(book, site.url, locale="es-MX")
    page = phone.page
    ph = page.get_by_label("ph", exact=True)

    expect(ph).to_have_accessible_description("Lave la sonda.")
    expect(ph).to_have_attribute("placeholder", "de 0.5 a 14")
    expect(page.locator(".entry h3")).to_have_text("Suelo")
    expect(page.locator("#device small")).to_contain_text("modelo")
    await_service_worker(page)
    phone.context.set_offline(True)
    page.reload()
    page.get_by_label("Idioma").select_option("fr-CA")
    expect(page.locator("button.save")).to_have_text("Enregistrer")
    ph.fill("12,5")
    ph.blur()

    expect(ph).to_have_accessible_description(re.compile("Rincez la sonde. De la chaux"))
    expect(ph).to_have_attribute("placeholder", "de 0,5 à 14")
    expect(page.locator(".entry h3")).to_have_text("Soil")


def test_an_answer_is_worded_with_translations_given_since_training(book, browsers):
    page = browsers.phone(book, locale="es-ES").page

    assert page.evaluate(OPINION) == ["Roya: leve · Low", "Espere."]


def test_translations_survive_the_designer_and_the_bands_form(site, book, browsers):
    before = book.admin.read("")["parameters"]
    admin = browsers.signed_in(site, "admin")
    admin.goto("/books/soil/design")
    admin.get_by_label("Also give titles in").fill("es, pt_br")
    kind = open_card(admin, "parameters 2")
    kind.get_by_text("More").click()
    kind.get_by_label("Help in pt-BR").fill("Toque.")
    press(admin, "Save and review")
    admin.get_by_label("Show it in").select_option("pt-BR")
    expect(admin.locator("#preview")).to_contain_text("Toque.")
    press(admin, "Publish")

    admin.goto("/books/soil/ask/wording")
    band = admin.get_by_role("group", name="Band 1")
    band.get_by_label("Is called").fill("Low")
    band.get_by_text("(es-MX)").click()
    band.get_by_label("Advice in es-MX").fill("Abone.")
    assert_accessible(admin)
    press(admin, "Save the wording")
    press(admin, "Save the wording")

    ph, kind = before
    assert book.admin.read("")["parameters"] == [ph, kind | {"helps": {"pt-BR": "Toque."}}]
    [band] = book.admin.read("/policy")["bands"]["yield"]
    assert (band["name"], band["advices"]) == ("Low", {"es-MX": "Abone."})


def test_a_card_is_in_the_books_language_and_its_address_and_code_enrol(site, book, browsers):
    admin = browsers.signed_in(site, "admin")
    admin.goto("/books/soil/terminals/sheets")
    admin.get_by_label("Names, one a line").fill("Ana\nLuc")
    press(admin, "Make the sheet")
    assert_accessible(admin)
    card = admin.locator(".cut-out").first
    expect(card).to_contain_text("Instale antes de vincular")

    phone = browsers.open(site.url)
    phone.goto(card.locator("b").inner_text())
    phone.get_by_label("Enrolment code").fill(card.locator("code").inner_text())
    phone.locator("#alerts button").click()

    expect(phone.locator("#operator")).to_contain_text("Ana")
