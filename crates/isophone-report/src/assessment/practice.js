const LONGEST_RECORDING_SECONDS = 60;
/** Advice should follow the learner as they improve. */
const ATTEMPTS_ADVISED_ON = 30;

const byId = (id) => document.getElementById(id);
const suggestions = readData("suggestions");
/** Each is an assessed sentence and a function that plays it. They last as long as the page does. */
const attempts = [];
let recorder, speaker, sounding;

function complain(message) {
  byId("problem").textContent = message;
  byId("problem").hidden = !message;
}

/** Browsers cannot seek in what they have just recorded, so it is decoded whole. */
function playerOf(recording) {
  return async (start, end) => {
    try {
      speaker ??= new AudioContext();
      const buffer = await speaker.decodeAudioData(await recording.arrayBuffer());
      sounding?.stop();
      sounding = new AudioBufferSourceNode(speaker, { buffer });
      sounding.connect(speaker.destination);
      sounding.start(0, Math.max(0, start), end - start);
    } catch {
      complain("The browser cannot play this recording's format.");
    }
  };
}

async function post(path, body) {
  const response = await fetch(path, { method: "POST", body }).catch(() => {
    throw new Error("isophone does not answer. Check that `isophone serve` is still running.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function showAttempt({ sentence, play }) {
  byId("result").replaceChildren(
    sentenceView(sentence, play),
    ...(sentence.status === "ok" ? [keyView()] : []),
  );
}

function attemptRow(attempt, index) {
  const { text, scores } = attempt.sentence;
  const before = attempts.slice(0, index).findLast((earlier) => earlier.sentence.text === text);
  const change =
    before && Math.round(10 * scores.total) / 10 - Math.round(10 * before.sentence.scores.total) / 10;
  return element(
    "tr",
    {},
    element(
      "td",
      {},
      element("button", { title: "Show again", onclick: () => showAttempt(attempt) }, `${index + 1}`),
    ),
    element("td", {}, text),
    element(
      "td",
      {},
      fixed(scores.total),
      element("span", { className: "bar", style: `width: ${12 * scores.total}px` }),
    ),
    element("td", {}, before ? (change >= 0 ? "+" : "") + fixed(change) : ""),
  );
}

async function showProgress() {
  const totals = attempts.map(({ sentence }) => sentence.scores.total);
  const mean = (values) => fixed(values.reduce((sum, value) => sum + value, 0) / values.length);
  const span = Math.min(5, Math.floor(totals.length / 2));
  byId("trend").textContent =
    `${plural(totals.length, "attempt")}, best ${fixed(Math.max(...totals))}.` +
    (span < 2
      ? ""
      : ` Your first ${span} averaged ${mean(totals.slice(0, span))}, your last ${span} ${mean(totals.slice(-span))}.`);
  byId("attempts").replaceChildren(...attempts.map(attemptRow).reverse());
  byId("history").hidden = false;
  const recent = attempts.slice(-ATTEMPTS_ADVISED_ON);
  const sentences = recent.map(({ sentence }) => sentence);
  const practise = await post("practise", JSON.stringify(sentences));
  byId("advice").replaceChildren(adviceView(practise, sentences, (index) => recent[index].play));
}

async function assess(recording, text) {
  complain("");
  byId("result").replaceChildren();
  byId("state").textContent = "Listening…";
  try {
    const sentence = await post(`assess?${new URLSearchParams({ text })}`, recording);
    const attempt = { sentence, play: playerOf(recording) };
    showAttempt(attempt);
    if (sentence.scores) {
      attempts.push(attempt);
      await showProgress();
    }
  } catch (error) {
    complain(error.message);
  }
  byId("state").textContent = "";
}

function showRecording(active) {
  byId("record").textContent = active ? "Stop" : "Record";
  byId("record").ariaPressed = active;
  byId("state").textContent = active ? "Recording. Read the sentence, then press Stop." : "";
}

async function record() {
  if (recorder?.state === "recording") return recorder.stop();
  const text = byId("text").value;
  if (!text.trim()) return complain("Type a sentence first.");
  complain("");
  sounding?.stop();
  byId("record").disabled = true;
  try {
    // Noise suppression eats weak sounds such as /θ/ and /f/.
    const stream = await navigator.mediaDevices.getUserMedia({
      audio: { noiseSuppression: false, echoCancellation: false },
    });
    const parts = [];
    const timer = setTimeout(() => recorder.stop(), 1000 * LONGEST_RECORDING_SECONDS);
    recorder = new MediaRecorder(stream);
    recorder.ondataavailable = (event) => parts.push(event.data);
    recorder.onstop = () => {
      clearTimeout(timer);
      for (const track of stream.getTracks()) track.stop();
      showRecording(false);
      assess(new Blob(parts), text);
    };
    recorder.start();
    showRecording(true);
  } catch {
    complain(
      "The microphone cannot be used. Allow it in the browser's address bar, or choose a recording instead.",
    );
  }
  byId("record").disabled = false;
}

function choose(index) {
  byId("choices").selectedIndex = index % suggestions.length;
  byId("text").value = suggestions[index % suggestions.length];
}

byId("choices").append(...suggestions.map((text) => element("option", {}, text)));
byId("choices").onchange = (event) => choose(event.target.selectedIndex);
byId("next").onclick = () => choose(byId("choices").selectedIndex + 1);
byId("choices").parentElement.hidden = !suggestions.length;
if (suggestions.length) choose(0);
byId("record").onclick = record;
byId("file").onchange = ({ target }) => {
  if (target.files.length) assess(target.files[0], byId("text").value);
  // Choosing the same file again must count as a change.
  target.value = "";
};
addEventListener("dragover", (event) => {
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", (event) => {
  event.preventDefault();
  document.body.classList.remove("dropping");
  if (event.dataTransfer.files.length) assess(event.dataTransfer.files[0], byId("text").value);
});
