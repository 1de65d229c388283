// A block's data holds `answers` (question to option keys), `reasons` (question to text) and the `metrics` they lead to.
import tree from "./tree.json";

export { tree };

/** The questions that the answers so far lead to, in order, each with the steps taken to reach it. */
export function asked(data, key = tree.start, path = []) {
  const question = tree.questions[key];
  const chosen = question.options.filter((option) => data?.answers?.[key]?.includes(option.key));
  const reason = data?.reasons?.[key]?.trim();
  const steps = (option) => [...path, { question: question.text, answer: option.text, reason }];
  return [
    { ...question, key, chosen, path, steps },
    ...chosen.filter((option) => option.next).flatMap((option) => asked(data, option.next, steps(option))),
  ];
}

/** Every metric that the answers lead to. */
export const leaves = (data) =>
  asked(data).flatMap(({ chosen, steps }) =>
    chosen
      .filter((option) => option.metric)
      .map((option) => ({ key: option.metric, ...tree.metrics[option.metric], steps: steps(option) })),
  );
