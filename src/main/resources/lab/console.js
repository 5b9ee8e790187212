import { WINDOW_SECONDS, drawCharts, millis } from './charts.js';
import { colourOf, expectOf, inOrder } from './strategies.js';

const COLUMNS = [
  ['Requests', result => result.requests.toLocaleString('en')],
  ['Errors', result => result.errors],
  ['Waited', result => `${+(100 * result.waited / result.requests).toFixed(1)}%`],
  ['p99', result => millis(result.p99Millis)],
  ['Max', result => millis(result.maxMillis)],
  ['Queries', result => result.queries],
  ['At once', result => result.peakQueries],
  ['In one second', result => result.busiestSecond],
  ['Oldest', result => `${result.maxAgeSeconds} s`],
  ['Killed', result => result.killed],
];

const $ = id => document.getElementById(id);
let state;
let refusal = '';

function element(tag, text, strategy) {
  const created = document.createElement(tag);
  created.textContent = text;
  if (strategy) created.style.setProperty('--colour', colourOf(strategy));
  return created;
}

/** Leaves unchanged text alone, so that a screen reader does not repeat it every second. */
function write(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

function timeLeft(until) {
  const seconds = Math.max(0, Math.round((Date.parse(until) - Date.parse(state.now)) / 1000));
  return seconds > 90 ? `${Math.round(seconds / 60)} min` : `${seconds} s`;
}

function showProblem(text) {
  write('problem', text);
  $('problem').hidden = !text;
}

function showFleet() {
  $('instances').replaceChildren(...state.instances.map(({ name, settings }, i) => {
    const item = element('li', `#${i + 1} ${settings?.strategy ?? 'down'}`, settings?.strategy);
    item.title = name;
    item.classList.toggle('down', !settings);
    return item;
  }));

  // Buttons are made once: replacing one between press and release would swallow the click.
  if (!$('strategies').children.length) {
    $('strategies').append(...inOrder(state.strategies).map(strategy => {
      const button = element('button', strategy, strategy);
      button.value = strategy;
      button.onclick = () => send('POST', 'settings', { strategy });
      return button;
    }));
  }
  const settings = state.instances.find(instance => instance.settings)?.settings;
  if (!settings) return;
  for (const button of $('strategies').children) {
    button.setAttribute('aria-pressed', button.value === settings.strategy);
  }
  write('strategy-expect', expectOf(settings.strategy));
  $('jitter').checked = settings.jitter > 0;
  $('guard').checked = settings.guard;
  const source = state.tour.running ? 'Set by the tour.'
    : state.held ? `Undone in ${timeLeft(state.held.until)}.` : 'As configured.';
  write('held', `TTL ${settings.ttl}, jitter ${settings.jitter}. ${source}`);
  $('restore').hidden = !state.held || state.tour.running;
}

function showFaults() {
  if (!$('faults').children.length) {
    $('faults').append(...state.faults.map(fault => {
      const item = element('li', '');
      const button = element('button', fault.title);
      item.id = `fault-${fault.id}`;
      button.onclick = () => send('POST', `faults/${fault.id}`);
      item.append(button, element('b', ''), element('p', fault.expect));
      return item;
    }));
  }
  for (const { id, until } of state.faults) {
    $(`fault-${id}`).querySelector('b').textContent = !until ? '' : id === 'kill' ? 'armed' : timeLeft(until);
  }
}

function showTour() {
  const { running, scenes, results, ending } = state.tour;
  const playing = running ? scenes[results.length] : undefined;
  write('tour-button', running ? 'Stop the tour' : 'Start the tour');
  write('scene-title', playing ? `${results.length + 1} of ${scenes.length}: ${playing.title}` : 'The tour');
  write('narration', playing?.narration ?? (ending || 'Three minutes on real queries: the herd, the lock that fixes '
    + 'load but not latency, the stall when its holder dies, and the cure.'));
  $('controls').disabled = running;
  $('scenes').replaceChildren(...scenes.map((scene, i) => {
    const item = element('li', scene.title, scene.strategy);
    item.classList.toggle('done', i < results.length);
    if (scene === playing) item.setAttribute('aria-current', 'step');
    return item;
  }));

  $('results').hidden = !results.length;
  $('results').querySelector('tbody').replaceChildren(...results.map((result, i) => {
    const row = element('tr', '', scenes[i].strategy);
    row.append(element('th', result.scene), ...COLUMNS.map(([, value]) => element('td', value(result))));
    return row;
  }));
}

function showSamples() {
  drawCharts(state.samples);
  const recent = state.samples.slice(-10);
  const all = field => recent.map(sample => sample[field] ?? 0);
  const sum = field => all(field).reduce((a, b) => a + b, 0);
  const max = field => Math.max(0, ...all(field));
  const invented = sum('invented') ? `; ${sum('notFound')} of ${sum('invented')} invented got 404` : '';
  write('latency-now',
    `Last 10 s: ${sum('requests')} requests, ${sum('waited')} waited, ${sum('errors')} failed${invented}`);
  write('queries-now', `${sum('queries')} finished, at most ${max('peakQueries')} at once`);
  write('age-now', sum('requests') ? `up to ${max('maxAgeSeconds')} s` : '');

  const flow = state.traffic;
  write('flow', !flow ? 'No traffic.' :
    `${flow.rate} a second to ${flow.keys === 'HOT' ? 'the hot key' : '200 keys'}. Stops in ${timeLeft(flow.until)}.`);
}

async function refresh() {
  try {
    const response = await fetch(`api/state?seconds=${WINDOW_SECONDS}`, { signal: AbortSignal.timeout(5000) });
    if (!response.ok) throw new Error(response.statusText);
    state = await response.json();
  } catch {
    showProblem('The lab is not answering. Is the demo still running?');
    return;
  }
  showProblem(refusal);
  showFleet();
  showFaults();
  showTour();
  showSamples();
}

async function send(method, path, fields) {
  try {
    const response = await fetch(`api/${path}`, { method, body: fields && new URLSearchParams(fields) });
    refusal = response.ok ? '' : (await response.json()).detail;
  } catch {
    refusal = 'The lab did not answer.';
  }
  if (refusal) setTimeout(() => { refusal = ''; }, 8000);
  await refresh();
}

$('results').querySelector('thead tr').append(element('th', 'Scene'), ...COLUMNS.map(([title]) => element('th', title)));
$('tour-button').onclick = () => state?.tour.running ? send('DELETE', 'tour') : send('POST', 'tour/start');
$('jitter').onchange = event => send('POST', 'settings', { jitter: event.target.checked ? 0.5 : 0 });
$('guard').onchange = event => send('POST', 'settings', { guard: event.target.checked });
$('restore').onclick = () => send('DELETE', 'settings');
$('stop-traffic').onclick = () => send('DELETE', 'traffic');
$('traffic').onsubmit = event => {
  event.preventDefault();
  send('POST', 'traffic', new FormData(event.target));
};

(async function poll() {
  await refresh();
  setTimeout(poll, 1000);
})();
