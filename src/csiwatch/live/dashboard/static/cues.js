// For somebody who walks and does not look: the screen stays on, and each walk ticks and vibrates.

import { h } from "./dom.js";

const COUNTED = [[880], [80]], REFUSED = [[220], [300]], DONE = [[660, 880, 1320], [80, 60, 80, 60, 200]];
let audio, awake, before;

// Browsers allow sound only from a tap on.
export function prepareCues() {
  audio ??= new AudioContext();
  audio.resume();
}

function cue([pitches, vibration]) {
  navigator.vibrate?.(vibration);
  if (!audio) return;
  pitches.forEach((frequency, i) => {
    const tone = new OscillatorNode(audio, { frequency }), start = audio.currentTime + 0.15 * i;
    tone.connect(new GainNode(audio, { gain: 0.3 })).connect(audio.destination);
    tone.start(start);
    tone.stop(start + 0.12);
  });
}

// Over plain HTTP there is no wake lock, but a phone stays on while a video plays.
async function playSilence() {
  const canvas = h("canvas", { width: 2, height: 2 }), video = h("video", { playsinline: "", "aria-hidden": true });
  const silence = audio.createMediaStreamDestination().stream;
  video.srcObject = new MediaStream([...canvas.captureStream().getTracks(), ...silence.getTracks()]);
  const painting = setInterval(() => canvas.getContext("2d").fillRect(0, 0, 2, 2), 500);
  document.body.append(video);
  video.play().catch(() => {});
  return { release() { clearInterval(painting); video.remove(); } };
}

function keepAwake(isWanted) {
  if (isWanted) {
    const lock = () => navigator.wakeLock?.request("screen") ?? Promise.reject();
    awake ??= lock().catch(playSilence);
  } else {
    awake?.then((lock) => lock.release());
    awake = null;
  }
}

export function followEnrolment(batch) {
  const isDone = batch?.walks.length >= batch?.wanted;
  if (audio && batch && batch.id === before?.id) {
    if (batch.walks.length > before.walks.length) cue(isDone ? DONE : COUNTED);
    else if (batch.refusal && batch.refusal !== before.refusal) cue(REFUSED);
  }
  before = batch;
  keepAwake(audio && batch && !batch.is_paused && !isDone && !document.hidden);
}

// After a reload, any tap on the enrolment brings the cues back.
document.getElementById("enrolment").addEventListener("click", prepareCues);
document.addEventListener("visibilitychange", () => keepAwake(false));
