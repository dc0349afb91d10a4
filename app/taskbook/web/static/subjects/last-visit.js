// A subject's last visit: the one that the server told of, or a later one of this device.

import { h } from "../dom.js";
import { filledFields } from "../spec.js";
import { _, currentLanguage } from "../terminal/text.js";

/**
 * Return the subject's last visit as { day, entered, values }, or undefined.
 * `lines` are this device's records, as `recent.js` lists them. The one with `exceptId` is being corrected.
 */
export function lastVisit(subject, copy, book, lines, exceptId) {
  const { subject_key: subjectKey, date_key: dateKey } = book.subjects;
  // A fixed date, such as that of birth, is not the visit's.
  const isDated = dateKey && !Object.hasOwn(subject.values ?? {}, dateKey);
  const own = lines
    .filter(({ values }) => typeof values[subjectKey] === "string" && copy.find(values[subjectKey]) === subject)
    .map(({ of, values, entered_at }) => ({
      id: of.body.id,
      day: String((isDated && values[dateKey]) || new Date(entered_at).toISOString()).slice(0, 10),
      entered: new Date(entered_at) / 1000,
      values,
    }));
  // Of its own records the device knows best, as it may have corrected one.
  const isOthers = subject.visit && !lines.some(({ of }) => of.body.id === subject.visit.id);
  const visits = [...own, ...(isOthers ? [subject.visit] : [])].filter(({ id }) => id !== exceptId);
  return visits.sort((a, b) => b.day.localeCompare(a.day) || b.entered - a.entered)[0];
}

/** Return what to show of a visit: its day, and the values that the admin has chosen. */
export function visitLines(visit, book) {
  const day = new Date(visit.day).toLocaleDateString(currentLanguage(), { dateStyle: "medium", timeZone: "UTC" });
  const fields = filledFields(book.specs[book.version], visit.values).filter(({ key }) => book.subjects.visit_fields.includes(key));
  const values = fields.map((field) => h("div", {}, `${field.label}: ${field.show(visit.values[field.key])}`));
  return [h("div", {}, _("Last visit: {day}", { day })), values];
}
