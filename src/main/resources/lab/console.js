// Asks the lab for its state once a second, and hands it to each part of the page.
import { WINDOW_SECONDS, drawCharts } from './charts.js';
import { showControls, wireControls } from './controls.js';
import { $, write } from './page.js';
import { showLabGone, showStatus } from './status.js';
import { showTour, wireTour } from './tour.js';

const REFUSAL_SHOWN_MILLIS = 8000;

let asked = 0;
let shown = 0;
let sending = 0;
let refusal = { text: '', until: 0 };

function showProblem(text) {
  write('problem', text);
  $('problem').hidden = !text;
}

async function refresh() {
  const turn = ++asked;
  const state = await fetch(`api/state?seconds=${WINDOW_SECONDS}`, { signal: AbortSignal.timeout(5000) })
    .then(response => response.ok ? response.json() : null)
    .catch(() => null);
  if (turn < shown) return;
  shown = turn;

  document.body.classList.toggle('gone', !state);
  $('tour-button').disabled = !state;
  $('controls').disabled = !state || state.tour.running;
  if (!state) {
    showProblem('The lab is not answering. Is the demo still running?');
    showLabGone();
    return;
  }
  showProblem([
    ...state.outages.map(server => `${server} is not answering.`),
    Date.now() < refusal.until ? refusal.text : '',
  ].join(' ').trim());
  showStatus(state);
  showTour(state);
  drawCharts(state);
  // A control that was just used keeps its new position until the lab has answered.
  if (!sending) showControls(state);
}

async function send(method, path, fields) {
  sending++;
  const text = await fetch(`api/${path}`, {
    method,
    body: fields && new URLSearchParams(fields),
    signal: AbortSignal.timeout(15000),
  })
    .then(async response => response.ok ? '' : (await response.json()).detail)
    .catch(() => 'The lab did not answer.');
  sending--;
  refusal = { text, until: Date.now() + REFUSAL_SHOWN_MILLIS };
  shown = asked + 1; // Any state that is still on its way is from before the change.
  await refresh();
}

wireControls(send);
wireTour(send);

(async function poll() {
  try {
    await refresh();
  } finally {
    setTimeout(poll, 1000);
  }
})();
