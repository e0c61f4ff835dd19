// Timing lists. This runs in Node and in Chromium.

/** Short batches are seldom interrupted, so their least times hold on a busy machine. */
export const BATCH = 10;

/** Gives a function that runs each batch once, and returns their microseconds. */
function racer(inputs, runBatch) {
  return async () => {
    const times = [];
    for (let at = 0; at < inputs.length; at += BATCH) {
      const batch = inputs.slice(at, at + BATCH);
      const start = performance.now();
      await runBatch(batch);
      times.push((performance.now() - start) * 1000);
    }
    return times;
  };
}

export function ours(model, histories) {
  return racer(histories, (batch) => batch.map((history) => model.recommend(history)));
}

/** Also gives the share of ONNX Runtime's suggestions that are ours too. */
export async function theirs(ort, graph, ids, model, histories) {
  ort.env.wasm.numThreads = 1;
  const session = await ort.InferenceSession.create(graph, { executionProviders: ["wasm"] });
  const rowOf = new Map(ids.map((id, row) => [id, BigInt(row)]));
  const feeds = histories.map((history) => {
    const tensor = (type, value) => new ort.Tensor(type, history.map(value), [1, history.length]);
    return {
      rows: tensor("int64", (id) => rowOf.get(id)),
      scale: tensor("float32", () => history.length ** -0.5),
      never: tensor("float32", () => -Infinity),
    };
  });
  let shared = 0;
  for (const [at, feed] of feeds.entries()) {
    const { top } = await session.run(feed);
    shared += model
      .recommend(histories[at])
      .filter(({ id }) => top.data.includes(rowOf.get(id))).length;
  }
  const race = racer(feeds, async (batch) => {
    for (const feed of batch) await session.run(feed);
  });
  return { race, agreement: shared / feeds.length / 10 };
}
