// The tour's narration, and its results once it has ended.
import { $, count, element, explainColumns, fillTable, millis, percent, write } from './page.js';

const INVITATION = 'Three minutes on real queries: the herd, the lock that fixes load but not latency, the stall when '
  + 'its holder dies, and the cure.';

/** The button changes its meaning, so the second half of a double click would undo the first. */
const DOUBLE_CLICK_MILLIS = 700;

const COLUMNS = [
  ['Waited', 'the share of requests held for a query', result => percent(result.waited / result.requests)],
  ['Queries', 'how many Postgres finished', result => count(result.queries)],
  ['Slowest', 'the longest request', result => millis(result.maxMillis)],
  ['p99', 'one request in a hundred took longer', result => millis(result.p99Millis)],
  ['Failed', 'an error, or no answer in time', result => count(result.errors)],
  ['At once', 'the most queries seen running together', result => result.peakQueries],
  ['In 1 s', 'the most queries in one second', result => result.busiestSecond],
  ['Oldest', 'the oldest price served', result => `${result.maxAgeSeconds} s`],
  ['Killed', 'instances that died', result => result.killed],
  ['Requests', 'how many were sent', result => count(result.requests)],
];

let running = false;
let shownResults;

export function wireTour(send) {
  let busy = false;
  explainColumns($('columns'), COLUMNS);
  $('tour-button').onclick = async event => {
    if (busy || event.detail > 1) return;
    busy = true;
    await Promise.all([
      running ? send('DELETE', 'tour') : send('POST', 'tour/start'),
      new Promise(resolve => setTimeout(resolve, DOUBLE_CLICK_MILLIS)),
    ]);
    busy = false;
    if (running) $('tour').scrollIntoView();
  };
}

export function showTour({ tour, asConfigured, held }) {
  const { scenes, results, waitingFor, ending } = tour;
  const justEnded = running && !tour.running;
  running = tour.running;
  const playing = running ? scenes[results.length] : undefined;
  write('tour-button', running ? 'Stop the tour' : 'Start the tour');
  write('scene-title', playing ? `${results.length + 1} of ${scenes.length}: ${playing.title}` : 'The tour');
  write('narration', waitingFor ? `Waiting for ${waitingFor}.`
    : running ? playing?.narration ?? 'Putting the settings back.'
    : ending ? ending + (asConfigured && !held ? ' The configured settings are back.' : '')
    : INVITATION);
  $('scenes').replaceChildren(...scenes.map((scene, i) => {
    const item = element('li', scene.title, scene.strategy);
    item.classList.toggle('done', i < results.length);
    if (scene === playing) item.setAttribute('aria-current', 'step');
    return item;
  }));

  $('results').hidden = running || !results.length;
  if (shownResults !== JSON.stringify(results)) {
    shownResults = JSON.stringify(results);
    showResults(tour);
  }
  if (justEnded && results.length) {
    $('results').open = true;
    $('tour').scrollIntoView();
  }
}

function showResults({ scenes, results, findings }) {
  const rows = results.map((result, i) => ({ ...scenes[i], ...result }));
  write('verdict', findings?.verdict ?? 'What the tour measured before it stopped');
  compare($('hot-results'), rows.filter(row => row.keys === 'HOT'), findings?.hotKey ?? []);
  compare($('jitter-results'), rows.filter(row => row.keys !== 'HOT'), findings ? [findings.jitter] : []);
}

function compare(section, rows, sentences) {
  section.hidden = !rows.length;
  section.querySelector('ul').replaceChildren(...sentences.map(sentence => element('li', sentence)));
  fillTable(section.querySelector('table'), 'Scene', COLUMNS, rows);
}
