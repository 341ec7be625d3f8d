// refboot check -- node docs/adapters/plain.js
// A bootstrap with no dependencies, on the reference stream and with refboot's default conventions.
"use strict";

// The product is below 2^53, so doubles hold it exactly. An index is floor(size * x / modulus).
const MODULUS = 2147483647;
function lehmer(seed) {
  if (!(seed >= 1 && seed < MODULUS)) throw new Error("the seed must be from 1 to 2147483646");
  let state = seed;
  return (size) => {
    state = (16807 * state) % MODULUS;
    return size === MODULUS ? state : Math.floor((size * state) / MODULUS);
  };
}

const mean = (values) => values.reduce((total, value) => total + value, 0) / values.length;
const ascending = (values) => Float64Array.from(values).sort();

function variance(values) {
  const centre = mean(values);
  return mean(values.map((value) => (value - centre) ** 2));
}

function median(values) {
  const sorted = ascending(values);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

const STATISTICS = { mean, median, pvar: variance };

function summarise(request, estimate, replicates) {
  const count = replicates.length;
  if (!(request.level > 0 && request.level < 1)) throw new Error("the level must be from 0 to 1");
  // k = ceil(B * tail). In floats 2000 * (1 - 0.95) / 2 is a little over 50, hence the allowance.
  const rank = Math.max(1, Math.ceil((count * (1 - request.level)) / 2 - 1e-7));
  const sorted = ascending(replicates);
  let [low, high] = [sorted[rank - 1], sorted[count - rank]];
  if (request.method === "basic") [low, high] = [2 * estimate - high, 2 * estimate - low];
  return { low, high, standard_error: Math.sqrt(variance(replicates)), replicates };
}

function bootstrap(request, data, statistic) {
  if (data.length < 2 || !data.every(Number.isFinite)) throw new Error("give two or more numbers");
  const index = lehmer(request.seed);
  const resample = () => data.map(() => data[index(data.length)]);
  const replicates = Array.from({ length: request.n_resamples }, () => statistic(resample()));
  return summarise({ level: 0.95, ...request }, statistic(data), replicates);
}

function answer(request) {
  const statistic = STATISTICS[request.statistic ?? "mean"];
  if (!statistic || !["percentile", "basic", undefined].includes(request.method)) {
    return { unsupported: true };
  }
  switch (request.op) {
    case "bootstrap":
      return bootstrap(request, request.data, statistic);
    case "lehmer_bootstrap":
      return bootstrap(request, request.sample, statistic);
    case "lehmer": {
      const index = lehmer(request.seed);
      return { indices: Array.from({ length: request.count }, () => index(request.size)) };
    }
    case "given_indices": {
      const pick = (rows) => rows.map((row) => request.sample[row]);
      return { replicates: request.indices.map((rows) => statistic(pick(rows))) };
    }
    case "given_replicates":
      return summarise(request, request.estimate, request.replicates);
    default:
      return { unsupported: true };
  }
}

require("readline")
  .createInterface({ input: process.stdin })
  .on("line", (line) => {
    let reply;
    try {
      reply = answer(JSON.parse(line));
    } catch (error) {
      reply = { error: error.message };
    }
    console.log(JSON.stringify(reply));
  });
