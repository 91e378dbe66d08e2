let speaker, sounding;

function hush() {
  sounding?.stop();
  window.speechSynthesis?.cancel();
}

async function decode(file) {
  speaker ??= new AudioContext();
  return speaker.decodeAudioData(await file.arrayBuffer());
}

function sound(buffer, start = 0, end = buffer.duration) {
  hush();
  sounding = new AudioBufferSourceNode(speaker, { buffer });
  sounding.connect(speaker.destination);
  sounding.start(0, Math.max(0, start), end - start);
}

/** Browsers cannot seek in what they have just recorded, so it is decoded whole: by the server, if they cannot. */
function playerOf(recording) {
  return reporting(async (start, end) => {
    const buffer = await decode(recording).catch(async () => decode(await ask("POST", "wav", {}, recording)));
    sound(buffer, start, end);
  });
}

/** Plays a sound that the server makes. */
const playServed = reporting(async (path, query) => sound(await decode(await ask("GET", path, query))));

/** Only a voice on this computer will do, since the others send the text away. The model's accent is American. */
function browserVoice() {
  const all = (SOUNDS.size > 0 && window.speechSynthesis?.getVoices()) || [];
  const local = all.filter((voice) => voice.localService && /^en\b/i.test(voice.lang.replace("_", "-")));
  const rank = (voice) =>
    4 * /US/i.test(voice.lang) + 2 * voice.default + /Samantha|Zira|David/.test(voice.name);
  return local.sort((a, b) => rank(b) - rank(a))[0];
}

function say(text) {
  hush();
  const voice = browserVoice();
  const utterance = new SpeechSynthesisUtterance(text.replace(/\{[^}]*\}/g, ""));
  speechSynthesis.speak(Object.assign(utterance, { voice, lang: voice.lang, rate: 0.9 }));
}
