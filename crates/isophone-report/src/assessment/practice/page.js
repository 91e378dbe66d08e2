let latestTime = 0;

/** The local date and time, to the millisecond and never the same twice, so that it names an attempt. */
function newTime() {
  latestTime = Math.max(latestTime + 1, Date.now());
  const local = new Date(latestTime - 60_000 * new Date().getTimezoneOffset());
  return local.toISOString().replace("T", " ").replace("Z", "");
}

function clearResult() {
  byId("result").replaceChildren();
  showTips();
  // A recording that waits to be sent again must not be lost.
  for (const notice of byId("problem").querySelectorAll(".notice:not(.unsent)")) notice.remove();
}

/** Keeps a recording that the server did not get, until it is sent or given up. */
function offerAgain(reading, reason) {
  const { recording, time } = reading;
  const button = (text, onclick) => element("button", { onclick }, text);
  const dismissing = (action) => () => {
    notice.remove();
    byId("record").focus();
    action?.(reading);
  };
  const name = recording.name ?? `recording.${recording.type.match(/\/(\w+)/)?.[1] ?? "webm"}`;
  const notice = complain(
    `${reason} Your recording is still here.`,
    element("br"),
    button("Send it again", dismissing(assess)),
    button("▶ Hear yourself", () => players.get(time)()),
    button("Save it", () => saveFile(name, recording)),
    button("Discard it", dismissing()),
  );
  notice.classList.add("unsent");
}

async function assess(reading) {
  const { recording, text, learner, time } = reading;
  const subject = recording.name ? `“${recording.name}”` : "The recording";
  if (recording.size > LARGEST_UPLOAD_MB * 2 ** 20)
    return complain(
      `${subject} is over the limit of ${LARGEST_UPLOAD_MB} MB. Use \`isophone assess\` for it.`,
    );
  players.set(time, playerOf(recording));
  byId("state").textContent = "Listening…";
  let sentence;
  try {
    sentence = await askForData("POST", "assess", { text, learner, time }, recording);
  } catch (error) {
    byId("state").textContent = "";
    if (error instanceof NoAnswer) return offerAgain(reading, error.message);
    return complain(`${subject} was not assessed: ${error.message}.`);
  }
  byId("result").querySelector(".key")?.remove();
  byId("result").append(
    attemptView({ time, sentence }, recording.name),
    sentence.words.length ? keyView() : "",
  );
  byId("state").textContent = sentence.scores
    ? `Scored ${fixed(sentence.scores.total)} of 10.`
    : (REASONS[sentence.status] ?? "");
  if (sentence.unsaved) complain(`This attempt could not be saved: ${sentence.unsaved}.`);
  await reporting(loadProgress)();
  showAround(time);
}

/** The text and the learner are those of the moment at which the reading began. */
function newReading() {
  if (!currentText()) throw new Error("Type a sentence first.");
  return { text: currentText(), learner: currentLearner(), time: newTime() };
}

async function toggleRecording() {
  if (recorder !== undefined) return recorder?.stop();
  clearResult();
  await assess({ ...newReading(), recording: await recordSpeech() });
}

/** Of several files, one that is named by a number is a reading of that sentence of the lesson. */
async function assessFiles(files, folders = []) {
  clearResult();
  for (const { name } of folders)
    complain(
      `“${name}” is a folder. Drop the recordings that are in it, or use \`isophone assess\` for a whole class.`,
    );
  for (const recording of files) {
    const numbered = files.length > 1 && lesson[recording.name.match(/^(\d+)\.\w+$/)?.[1] - 1];
    await assess({ ...newReading(), ...(numbered && { text: numbered.text }), recording });
  }
}

async function drop(event) {
  document.body.classList.remove("dropping");
  const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
  if (!items.length) return;
  event.preventDefault();
  const filesWhere = (isFolder) =>
    items
      .filter((item) => Boolean(item.webkitGetAsEntry()?.isDirectory) === isFolder)
      .map((item) => item.getAsFile());
  await assessFiles(filesWhere(false), filesWhere(true));
}

openLesson(() => {
  clearResult();
  if (!recorder) byId("state").textContent = "";
  showAround();
});
reporting(openLearner)(localStorage.getItem("learner"));
byId("learner").onchange = reporting(({ target }) => openLearner(target.value));
byId("learner-form").onsubmit = reporting(addLearner);
byId("erase").onclick = reporting(eraseLearner);
byId("record").onclick = reporting(toggleRecording);
byId("file").onchange = reporting(async ({ target }) => {
  const files = [...target.files];
  // Choosing the same file again must count as a change.
  target.value = "";
  await assessFiles(files);
});
addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  document.body.classList.add("dropping");
});
addEventListener("dragleave", () => document.body.classList.remove("dropping"));
addEventListener("drop", reporting(drop));
addEventListener(
  "beforeunload",
  (event) => byId("problem").querySelector(".unsent") && event.preventDefault(),
);
