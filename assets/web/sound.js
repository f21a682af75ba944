// Every clip is decoded ahead, so a switch is only a short crossfade between two sources.
const FADE = 0.02;
const context = new AudioContext({ latencyHint: "interactive" });
let voice = null;

const decode = ({ src }) => context.decodeAudioData(Uint8Array.from(atob(src.split(",")[1]), (c) => c.charCodeAt(0)).buffer);
const position = () => (context.currentTime - voice.began) % voice.source.buffer.duration;

function fadeOut() {
  if (!voice) return;
  voice.gain.gain.setTargetAtTime(0, context.currentTime, FADE / 4);
  voice.source.stop(context.currentTime + 4 * FADE);
  voice = null;
}

function sound(clip, buffer, loop, ended) {
  if (voice?.source.buffer === buffer) return;
  const source = new AudioBufferSourceNode(context, { buffer, loop });
  const gain = new GainNode(context, { gain: 0 });
  // Voices differ in pace, so keep the same share of the sentence and not the same second.
  const share = voice ? (position() - voice.clip.start) / (voice.clip.end - voice.clip.start) : -Infinity;
  const offset = Math.min(Math.max(0, clip.start + share * (clip.end - clip.start)), buffer.duration * 0.999);
  fadeOut();
  source.connect(gain).connect(context.destination);
  source.onended = () => voice?.source === source && ended();
  gain.gain.setTargetAtTime(1, context.currentTime, FADE / 4);
  source.start(0, offset);
  voice = { clip, source, gain, began: context.currentTime - offset };
}

function drawWave(canvas, buffer) {
  const pen = canvas.getContext("2d");
  pen.clearRect(0, 0, canvas.width, canvas.height);
  if (!buffer) return;
  const samples = buffer.getChannelData(0);
  const stride = samples.length / (canvas.width / 4);
  pen.fillStyle = getComputedStyle(canvas).color;
  for (let bar = 0; bar < canvas.width / 4; bar++) {
    const peak = samples.subarray(bar * stride, (bar + 1) * stride).reduce((most, x) => Math.max(most, Math.abs(x)), 0.005);
    pen.fillRect(4 * bar, (0.5 - peak * 0.8) * canvas.height, 3, peak * 1.6 * canvas.height);
  }
}
