const LONGEST_RECORDING_SECONDS = 60;
const METER_MILLISECONDS = 60;

/** `null` while the microphone is being opened. */
let recorder;

/** Shows the level and the time until the function that it returns is called. */
function startMeter(stream) {
  speaker ??= new AudioContext();
  const analyser = new AnalyserNode(speaker);
  const source = speaker.createMediaStreamSource(stream);
  source.connect(analyser);
  const [samples, began] = [new Float32Array(analyser.fftSize), Date.now()];
  const timer = setInterval(() => {
    analyser.getFloatTimeDomainData(samples);
    byId("level").value = 20 * Math.log10(Math.max(1e-6, ...samples.map(Math.abs)));
    byId("clock").textContent =
      `${Math.floor((Date.now() - began) / 1000)} of ${LONGEST_RECORDING_SECONDS} s`;
  }, METER_MILLISECONDS);
  return () => {
    clearInterval(timer);
    source.disconnect();
    byId("level").value = byId("level").min;
    byId("clock").textContent = "";
  };
}

/** The button is never disabled, since it would lose the focus and Space could not stop it. */
function showRecording(active) {
  byId("record").textContent = active ? "Stop" : "Record";
  byId("record").classList.toggle("recording", active);
  byId("state").textContent = active ? "Recording. Read the sentence, then press Stop." : "";
}

/** Records until `recorder` is stopped or the time is up. */
async function recordSpeech() {
  recorder = null;
  hush();
  // Noise suppression eats weak sounds such as /θ/ and /f/.
  const audio = { noiseSuppression: false, echoCancellation: false };
  const stream = await navigator.mediaDevices.getUserMedia({ audio }).catch(() => {
    recorder = undefined;
    throw new Error(
      "The microphone cannot be used. Allow it in the browser's address bar, or choose a recording instead.",
    );
  });
  const [parts, stopMeter] = [[], startMeter(stream)];
  const timer = setTimeout(() => {
    recorder.stop();
    complain(`The recording was stopped at its limit of ${LONGEST_RECORDING_SECONDS} seconds.`);
  }, 1000 * LONGEST_RECORDING_SECONDS);
  recorder = new MediaRecorder(stream);
  recorder.ondataavailable = (event) => parts.push(event.data);
  recorder.start();
  showRecording(true);
  await new Promise((resolve) => recorder.addEventListener("stop", resolve));
  recorder = undefined;
  clearTimeout(timer);
  stopMeter();
  for (const track of stream.getTracks()) track.stop();
  showRecording(false);
  return new Blob(parts, { type: parts[0]?.type });
}
