// From codes to a network's outputs: the twin of `model/encoding.py` and `model/network.py`.

const GAP_CODE = -1;

export const clip = (x, low, high) => Math.min(Math.max(x, low), high);
export const sum = (numbers) => numbers.reduce((total, x) => total + x, 0);

/** The classes of `model/encoder_parts.py`, by kind. Each turns a code, or null for a gap, into features. */
const ENCODERS = {
  scaled({ centre, spread, softness, limit }, code) {
    const z = clip(((code ?? centre) - centre) / spread, -limit, limit);
    return [z / Math.sqrt(1 + (z / softness) ** 2)];
  },
  gap: (part, code) => [code === null ? 1 : 0],
  levels: ({ codes }, code) => codes.map((listed) => (listed === (code ?? GAP_CODE) ? 1 : 0)),
  signs: ({ width }, code) => Array.from({ length: width }, (_, level) => (level === code ? 1 : -1)),
  declared({ low, high, limit }, code) {
    if (code === null) return [0];
    return [clip((2 * (code - low)) / (high - low) - 1, -limit, limit)];
  },
  ramps({ centre, knots, ranks, height }, code) {
    const x = code ?? centre;
    const ramps = knots.slice(1).map((end, bin) => clip((x - knots[bin]) / (end - knots[bin]), 0, 1));
    const rank = ranks[0] + sum(ramps.map((ramp, bin) => ramp * (ranks[bin + 1] - ranks[bin])));
    const lowerBins = Math.floor(ramps.length / 2);
    return [rank, ...ramps.map((ramp, bin) => height * (bin < lowerBins ? ramp - 1 : ramp))];
  },
};

const ACTIVATIONS = { relu: (x) => Math.max(x, 0), sigmoid: (x) => 1 / (1 + Math.exp(-x)) };

/** The twin of `model/scores.py`. */
function scoresOf({ sources, codes: listed, weights }, codes) {
  const held = sources.map((source) => codes[source]).filter((code) => code !== null);
  const places = held.map((code) => listed.indexOf(code));
  return weights.map((byCode) => (held.length ? sum(places.map((place) => byCode[place] ?? 0)) / Math.sqrt(held.length) : null));
}

/** Return the features of the model columns' codes, rounded to single precision as the server's. */
export function encode({ parts, scores = [] }, codes) {
  const columns = [...codes, ...scores.flatMap((table) => scoresOf(table, codes))];
  return parts.flatMap((part) => ENCODERS[part.kind](part, columns[part.source])).map(Math.fround);
}

/** Return one member's outputs of a layer, which may read only the first of the inputs. */
function applyLayer({ weight, bias }, member, inputs) {
  const [, height, width] = weight.shape;
  const outputs = Array.from(bias.data.subarray(member * width, (member + 1) * width));
  for (let row = 0; row < height; row++) {
    const start = (member * height + row) * width;
    for (let column = 0; column < width; column++) outputs[column] += inputs[row] * weight.data[start + column];
  }
  return outputs;
}

/** Return one member's outputs of the whole network. */
function forward({ skip, layers, activation }, member, features) {
  const straight = applyLayer(skip, member, features);
  if (!layers.length) return straight;
  let hidden = applyLayer(layers[0], member, features);
  for (const layer of layers.slice(1)) hidden = applyLayer(layer, member, hidden.map(ACTIVATIONS[activation]));
  return straight.map((output, column) => output + hidden[column]);
}

/** Return each member's outputs for the model columns' codes. */
export function memberOutputs(bundle, codes) {
  const features = encode(bundle.encoder, codes);
  const [members] = bundle.skip.weight.shape;
  return Array.from({ length: members }, (_, member) => forward(bundle, member, features));
}
