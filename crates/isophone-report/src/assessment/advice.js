const pairsInWords = (pairs) => pairs.map((pair) => pair.join("–")).join(", ");

/**
 * One piece of advice. `exampleView` shows one of the learner's own words, and `drill` replaces the plain list of
 * minimal pairs.
 */
function adviceView({ title, finding, how, minimal_pairs: pairs, examples }, exampleView, drill) {
  return element(
    "li",
    {},
    element(
      "p",
      {},
      element("strong", {}, title),
      ". ",
      finding,
      " ",
      examples.map((example) => exampleView(example)),
    ),
    how !== "" && element("p", {}, how),
    drill ??
      (pairs.length > 0 && element("p", {}, `Say these pairs so that they differ: ${pairsInWords(pairs)}.`)),
  );
}
