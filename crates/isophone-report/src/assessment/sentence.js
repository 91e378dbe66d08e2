const model = readData("model");

/** Each ARPAbet phone in IPA, with a word that has it. */
const ENGLISH = {
  AA: ["ɑ", "father"],
  AE: ["æ", "cat"],
  AH: ["ʌ", "cup"],
  AO: ["ɔ", "law"],
  AW: ["aʊ", "now"],
  AY: ["aɪ", "my"],
  B: ["b", "bee"],
  CH: ["tʃ", "chair"],
  D: ["d", "day"],
  DH: ["ð", "this"],
  EH: ["ɛ", "bed"],
  ER: ["ɝ", "bird"],
  EY: ["eɪ", "say"],
  F: ["f", "fish"],
  G: ["ɡ", "go"],
  HH: ["h", "hat"],
  IH: ["ɪ", "sit"],
  IY: ["i", "see"],
  JH: ["dʒ", "jam"],
  K: ["k", "key"],
  L: ["l", "leg"],
  M: ["m", "man"],
  N: ["n", "no"],
  NG: ["ŋ", "sing"],
  OW: ["oʊ", "go"],
  OY: ["ɔɪ", "boy"],
  P: ["p", "pen"],
  R: ["ɹ", "red"],
  S: ["s", "sun"],
  SH: ["ʃ", "she"],
  T: ["t", "tea"],
  TH: ["θ", "think"],
  UH: ["ʊ", "book"],
  UW: ["u", "too"],
  V: ["v", "van"],
  W: ["w", "we"],
  Y: ["j", "yes"],
  Z: ["z", "zoo"],
  ZH: ["ʒ", "measure"],
};

const REASONS = {
  mismatch: "Not scored: the recording does not seem to be this sentence.",
  no_speech: "Not scored: no speech was heard. Check the microphone.",
  poor_audio: "Not scored: there is too much noise. Move closer to the microphone, or find a quieter place.",
};

const english = (phone) => (model.english ? ENGLISH[phone.replace(/[012]$/, "")] : undefined);
const symbol = (phone) => (model.english && phone === "AH0" ? "ə" : (english(phone)?.[0] ?? phone));
const describe = (phone) => `/${symbol(phone)}/${english(phone) ? ` as in “${english(phone)[1]}”` : ""}`;
const fixed = (value, digits = 1) => (value == null ? "–" : value.toFixed(digits));
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

function grade(score) {
  if (score == null) return "";
  return score < model.flagged ? "flagged" : score < model.doubtful ? "doubtful" : "good";
}

/** `play(start, end)` plays seconds of the sentence's recording. */
function phoneView({ phone, start, end, score, heard }, play) {
  const className = grade(score);
  const differs = heard !== phone && className !== "good";
  const instead = heard == null ? "left out" : `heard as ${describe(heard)}`;
  const title = [describe(phone), score != null && `${fixed(score)} of 2`, differs && instead]
    .filter(Boolean)
    .join(", ");
  // A phone alone is too short to recognise.
  const onclick = () => play(start - 0.05, end + 0.05);
  const note = differs ? [element("small", {}, heard == null ? "∅" : `→${symbol(heard)}`)] : [];
  return element("button", { className, title, onclick }, symbol(phone), note);
}

function wordView({ word, start, end, score, guessed, phones }, play) {
  const className = grade(score == null ? null : Math.min(...phones.map((phone) => phone.score)));
  const notes = [
    score != null && `${fixed(score)} of 10`,
    guessed && "not in the dictionary: its sounds are a guess",
  ];
  const title = notes.filter(Boolean).join(", ");
  return element(
    "span",
    { className: "word" },
    element("button", { className, title, onclick: () => play(start, end) }, guessed ? `${word}*` : word),
    element(
      "span",
      { className: "phones" },
      phones.map((phone) => phoneView(phone, play)),
    ),
  );
}

function sentenceView({ file, text, start, end, status, scores, words }, play) {
  const header = element("header", {}, element("button", { onclick: () => play(start, end) }, "▶ Listen"));
  if (scores) {
    const parts = `accuracy ${fixed(scores.accuracy)}, fluency ${fixed(scores.fluency)}, prosody ${fixed(scores.prosodic)}`;
    header.append(
      element("span", { className: "total" }, `${fixed(scores.total)} of 10`),
      element("span", {}, parts),
    );
  }
  header.append(element("span", { className: "muted" }, file));
  const body =
    status === "ok"
      ? [
          element(
            "div",
            { className: "words" },
            words.map((word) => wordView(word, play)),
          ),
        ]
      : [element("p", {}, text), element("p", { className: "notice" }, REASONS[status])];
  return element("article", { className: "sentence" }, header, body);
}

function keyView() {
  const keys = [
    ["good", "good"],
    ["doubtful", "doubtful"],
    ["flagged", "probably wrong"],
  ];
  return element(
    "p",
    { className: "key muted" },
    keys.map(([className, text]) => element("span", { className }, text)),
    "→ shows what was heard instead, and ∅ a sound left out. Click a word or a sound to listen.",
  );
}

/** `playerOf(index)` gives the `play` function of one of the sentences. */
function adviceView(practise, sentences, playerOf) {
  if (!practise.length)
    return element("p", { className: "muted" }, "No sound was wrong often enough to single out.");
  const exampleView = ({ word, sentence, position }) => {
    const { start, end } = sentences[sentence].words[position];
    return element("button", { onclick: () => playerOf(sentence)(start, end) }, `▶ ${word}`);
  };
  return element(
    "ul",
    { className: "advice" },
    practise.map(({ phone, tokens, weak, heard, examples }) =>
      element(
        "li",
        {},
        element("strong", {}, describe(phone)),
        `: weak ${weak} times in ${tokens}`,
        heard == null ? "." : `, often heard as ${describe(heard)}.`,
        examples.map(exampleView),
      ),
    ),
  );
}
