"""What a column's name says of it. The patterns are matched against `words(name)`."""

import re


def words(name: str) -> str:
    """Return a name as words in lower case, with one space between them.

    >>> words("PatientID"), words("S/N"), words("sample_no.")
    ('patient id', 's n', 'sample no')
    """
    parted = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"[^\W_]+|[#№]", parted.casefold()))


_ID = r"(id|no|nr|num|number|code|#|№)"
_PATIENTS = r"patient|subject|participant|пациент\w*|paciente"
_PEOPLE = (
    rf"{_PATIENTS}|person|respondent|farmer|owner|client|customer|student|child|mother|father"
    r"|donor|employee|interviewer|enumerator|doctor|nurse|technician|contact|head|user"
    r"|grower|producer|observer|operator|collector|surveyor|analyst|agronomist|caregiver|teacher"
    r"|a?gricult(or|eur|ore)|produ(ctor|tor|cteur)|landwirt|rolnik|mkulima|фермер|лаборант"
)
# What is seen again and again, so that its name is no name for one row.
_SUBJECTS = (
    rf"{_PEOPLE}|household|hh|animal|cow|mouse|rat|tree|plant|plot|field|farm|site|station|well"
    r"|herd|hive|pen|pond|tank|sensor|device|machine|store|school|clinic|hospital|village|district"
    r"|участок|участка|поле|поля|parcelle|parcela"
)
_GROUPS = (
    r"treatment|trt|variety|cultivar|genotype|line|strain|block|rep|replicate|batch|lot|group|class"
    r"|model|type|week|day|month|quarter|period|season|year|visit|run|plate|room|zone|сорт|вариант"
)
_ROWS = (
    r"sample|specimen|case|lab|test|tube|accession|serial|order|entry|observation|obs|submission"
)

_POSTCODES = (
    r"(zip|post|postal|pin) ?code|plz|postleitzahl|c(ode|ódigo|odigo|odice) (postale?|insee)"
    r"|post(nummer|nr|inumero)|kod pocztowy|psč|irányítószám|posta kodu|kode pos"
    r"|индекс почтовый|почтовый индекс|邮编|邮政编码|郵便番号|우편번호"
)

SUBJECT = re.compile(
    rf"({_PATIENTS})( name)?|(.* )?({_SUBJECTS}|record|study) ?{_ID}"
    rf"|(id|номер|№|код) ({_SUBJECTS})|pid"
)
MAIN_SUBJECT = re.compile(rf"({_PATIENTS}|record) ?({_ID}|name)?|u?subjid|mrn")
BARE_SUBJECT = re.compile(rf"({_SUBJECTS})( name)?")
GROUP = re.compile(rf"(.* )?({_GROUPS})( {_ID}| name)?")
# Named so by someone who means to find the row by it.
REFERENCE = re.compile(
    rf"(.* )?(uuid|guid|ref|reference|barcode)( {_ID})?|(.* )?(sample|specimen|lab|accession) ?id"
    r"|id sample|штрихкод"
)
# These may name rows for good, or only count those of one file.
NUMBERING = re.compile(
    rf"id|ид|({_ROWS}|response) ?{_ID}|id ({_ROWS})|(номер|№|код) (пробы|образца)"
)
# These name rows only if they never repeat.
ROW_NAME = re.compile(r"code|sample|specimen|tube|проба|образец")
OTHER_ID = re.compile(r".* id|id .*")
ROW_NUMBER = re.compile(
    r"[#№]|no|nr|n[oº]|num|number|s ?n|s ?no|s[lr] no|serial|seq|index|idx|line"
    r"|row ?(names?|no|num|number|id)?|obs|column a|unnamed 0|номер|№ п п|п п|lfd nr"
    r"|s[lr]|l ?p|nr crt|stt|sıra( no)?|sorszám|poř č|r b|nro|п н|序号|番号|번호|क्रमांक|الرقم|ردیف"
)
UNNAMED = re.compile(r"column [a-z]{1,2}|unnamed \d+")
BARE_ROW = re.compile(rf"{_ROWS}|record|item|n|проба|образец")
# Quantities that may well run 1, 2, 3.
STEPPED = re.compile(
    r"(.* )?([txyz]\d*|time|second|minute|hour|day|week|month|year|period|age|dose|depth|step|cycle"
    r"|trial|level|rank|mass|size|weight|height|length|area|rain|temp\w*|ph|speed|distance"
    r"|conc\w*|dilution|rate|volume|density|width|diameter|count|pressure|load|moisture|nitrogen"
    r"|hours?|tage?|woche|dosis|jour|semaine|d[ií]a|semana|edad|доза|глубина|возраст"
    r"|день|неделя|месяц|год)s?( .*)?"
)

PERSON = re.compile(rf"(.* )?({_PEOPLE})|.*ed by")
PERSON_NAME = re.compile(
    rf"(.* )?(first|last|middle|full|given|family|sur|fore|nick|your|{_PEOPLE})( ?s)? ?names?"
    rf"|names?( of .*({_PEOPLE}).*)?|фио|ф и о|имя|фамилия|отчество|nom|prénom|nombre|apellidos?"
    r"|nome|vorname|nachname|cognome|sobrenome|(voor|achter)?naam|imię( i nazwisko)?|nazwisko|jméno"
    r"|příjmení|ad[ıi]? soyad[ıi]?|jina|nama|họ (và )?tên|姓名|氏名|名前|이름|성명|الاسم|नाम"
    rf"|(nom|nome|nombre) (complet[oe]?|y apellidos?|et prénoms?|d\w+ ({_PEOPLE}))"
)
CONTACT = re.compile(
    r"(.* )?((tele|cell ?)?phone|mobile|tel|fax|whats ?app|contact|e ?mail( address)?|телефона?"
    r"|tel[eé]fono|téléphone|telefo+ne?|celular|cell (no|number)|msisdn|handy|portable"
    r"|m[oó]vil|simu|тел|(telefon|handy)nummer|电话|手机号?|電話(番号)?|전화번호|(رقم )?الهاتف)"
    rf"( ?({_ID}|\d|home|work|of .*))*"
)
REMARKS = re.compile(r"notes?|comments?|remarks?|description|примечани[ея]|комментари[йи]")
CODE = re.compile(
    rf"(.* )?(zip\d?|postal|cep|fips|(?<!of )code|batch|lot|sku|ean|isbn|код)( {_ID})?"
    rf"|(.* )?({_POSTCODES})( .*)?"
)
# These also name measures, such as crude protein, so they are codes only if the digits fit.
MAYBE_POSTCODE = re.compile(r"c ?p|cap|npa|индекс")
CLASS = re.compile(r"(.* )?(class|category|type|group|grade|stage|species|label|класс)")
COUNT = re.compile(
    r"(.* )?(count|freq(uency)?|num\w*|total|amount|yield|days|years|age|урожай|anzahl|nombre"
    r"|número|cantidad|число|количество|children|eggs|visits|lesions|tillers|pods|fruits|seeds"
    r"|insects|cases|defects|goals|births|deaths|calves|piglets)( .*)?|(n|nb|no of)( .*|obs)"
)
PLACE = re.compile(
    r"(.* )?(gps|geo ?point|location|coordinates?|coords|position|place|where)( .*)?"
)
# These two are searched for, as the other words tell whose degrees they are.
LATITUDE = re.compile(r"\b(lat|latitude?|широта)\b")
LONGITUDE = re.compile(r"\b(lon|long|lng|longitude?|долгота)\b")
