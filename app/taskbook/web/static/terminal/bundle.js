// Reads a bundle: a safetensors file, which is a length, an index in JSON, and then the arrays.

import { fieldFrom } from "../spec.js";

const FORMAT = 2;
const LENGTH_BYTES = 8;
const ARRAYS = { F16: Uint16Array, F32: Float32Array, F64: Float64Array, U8: Uint8Array, I64: BigInt64Array };
const NO_WARP = { kind: "none", origin: 0 };

/** Format 1 had one margin for all cases and levels. Its costs stand in for reliance. */
function calibrationFromFormat1(target, margin, costs) {
  if (margin === null) return null;
  const total = costs.reduce((sum, cost) => sum + cost, 0);
  const reliance = costs.map((cost) => (total ? cost / total : 1 / costs.length));
  const unknowns = { costs, reliance, most_reliance: 0.501 };
  if (target.type !== "number") {
    const thresholds = Array(target.options.size).fill(1 - margin);
    return { kind: "levels", unknowns, thresholds, always_plausible: 0.2, too_rare: [], costs_by_level: [] };
  }
  const reach = { base: margin, weights: [] };
  const limits = [target.min, target.max];
  return { kind: "interval", unknowns, limits, warp: NO_WARP, encoder: { parts: [] }, below: reach, above: reach };
}

/**
 * The twin of `model/upgrades.py`, by the format that each step reads, as far as answering needs.
 * A terminal may be offline when it is upgraded, and must go on with the bundle that it kept.
 */
const UPGRADES = {
  1({ spec, encoder, activation, centre, spread, notes }) {
    const constants = { scaled: { softness: 3, limit: 1e6 }, ramps: { height: 0.35 }, declared: { limit: 3 } };
    const farOutside = 0.1;
    const seen = notes.seen.map(({ low, high, codes }, position) => {
      const [column] = fieldFrom(spec.parameters[position]).columns;
      if (column.isCategorical) return { kind: "levels", codes };
      if (low === null) return { kind: "numbers", trusted: null };
      const slack = farOutside * (high - low);
      return { kind: "numbers", trusted: [Math.max(low - slack, column.low), Math.min(high + slack, column.high)] };
    });
    const calibration = spec.targets.map(fieldFrom).map((target, position) => {
      const costs = notes.gap_costs?.[position] ?? spec.parameters.map(() => 0);
      return calibrationFromFormat1(target, notes.margins[position], costs);
    });
    return {
      spec,
      encoder: { parts: encoder.parts.map((part) => ({ ...part, ...constants[part.kind] })) },
      activation,
      scales: centre.map((_, position) => ({ centre: centre[position], spread: spread[position], warp: NO_WARP })),
      calibration,
      seen,
      provisional: notes.provisional,
      warnings: notes.warnings.map((text) => ({ code: "verbatim", text })),
    };
  },
};

/** Return the finite number that a half-precision float's bits stand for. Older browsers have no such array. */
function fromHalf(bits) {
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023];
  const size = exponent ? (1024 + fraction) * 2 ** (exponent - 25) : fraction * 2 ** -24;
  return bits >> 15 ? -size : size;
}

const parseJson = (bytes) => JSON.parse(new TextDecoder().decode(bytes));

/** Return a bundle's header in the newest format, with its `skip` and `layers`. Throws if it is newer still. */
export function load(buffer) {
  const dataStart = LENGTH_BYTES + Number(new DataView(buffer).getBigUint64(0, true));
  const index = parseJson(buffer.slice(LENGTH_BYTES, dataStart));
  const array = (name) => {
    const { dtype, shape, data_offsets: [start, end] } = index[name];
    const data = new ARRAYS[dtype](buffer.slice(dataStart + start, dataStart + end));
    return { shape, data: dtype === "F16" ? Float32Array.from(data, fromHalf) : data };
  };

  const storedFormat = Number(array("format").data[0]);
  if (storedFormat > FORMAT) throw new Error("This model needs a newer terminal.");
  let header = parseJson(array("header").data);
  for (let format = storedFormat; format < FORMAT; format++) header = UPGRADES[format](header);

  const allLayers = [];
  for (let number = 0; `weight${number}` in index; number++) {
    allLayers.push({ weight: array(`weight${number}`), bias: array(`bias${number}`) });
  }
  const [skip, ...layers] = allLayers;
  return { ...header, skip, layers };
}
