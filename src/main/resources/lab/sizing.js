// "Will it fit my numbers?" The lab runs the model, and this shows its answer.
import { $, about, explainColumns, fillTable, percent, seconds, write } from './page.js';

const PRESETS = {
  catalogue: {
    fields: { rate: '5,000', query: '800 ms', instances: 20, keys: '50,000', skew: 1, ttl: '60 s', cores: 32 },
    note: 'Many keys of unequal popularity, behind a slow query.',
  },
  announcement: {
    fields: { rate: '12,300', query: '250 ms', instances: 20, keys: 41, skew: 1.634, ttl: '30 s', cores: 16 },
    note: 'A band announces its tour: its page gets about 6,000 reads a second, beside 40 other pages. '
      + 'The cores and the other pages\' traffic are assumed.',
  },
};

const VERDICTS = { FITS: 'yes', HERD_TOO_LARGE: 'no: the herd', TOO_MANY_QUERIES: 'no: the load' };

const COLUMNS = [
  ['Fits', 'no if the load needs every core, or one herd slows its query past the timeout', row => VERDICTS[row.verdict]],
  ['Herd', 'queries at one expiry of the hottest key, before they slow each other', row => about(row.herd)],
  ['Queries/s', 'for all keys, on average', row => about(row.queriesPerSecond)],
  ['Cores', 'that those queries keep busy', row => about(row.cores)],
  ['Waits', 'the share of requests held for a query', row => percent(row.waitedShare)],
  ['Cold fill', 'from empty to 90% of the usual hit rate, through the suggested limiter',
    row => row.fillSeconds === null ? 'never' : seconds(row.fillSeconds)],
];

const form = $('workload');
let asked = 0;

async function forecast() {
  const turn = ++asked;
  const answer = await fetch(`api/sizing?${new URLSearchParams(new FormData(form))}`)
    .then(response => response.json())
    .catch(() => ({ detail: 'The lab is not answering, and the model runs there.' }));
  if (turn < asked) return;

  write('sizing-problem', answer.detail ?? '');
  $('sizing-problem').hidden = Boolean(answer.forecasts);
  $('forecast').hidden = !answer.forecasts;
  if (!answer.forecasts) return;

  const fitting = answer.forecasts.filter(row => row.verdict === 'FITS').length;
  write('hottest', `The hottest key gets ${about(answer.hottestRate)} requests a second. At this TTL, `
    + (fitting ? `${fitting} of ${answer.forecasts.length} strategies fit.` : 'no strategy fits.'));
  fillTable($('forecast').querySelector('table'), 'Strategy', COLUMNS,
    answer.forecasts.map(row => ({ title: row.strategy, ...row })));
  write('advice', advice(answer.suggestion));
  write('yaml', answer.suggestion?.yaml ?? '');
  $('yaml').hidden = !answer.suggestion;
  $('try-ttl').hidden = !answer.suggestion?.ttlRaised;
  $('try-ttl').onclick = () => {
    form.elements.ttl.value = answer.suggestion.ttl;
    forecast();
  };
}

function advice(suggestion) {
  if (!suggestion) {
    return 'No TTL up to a day leaves half of the database free. It takes more cores, fewer keys or a quicker query.';
  }
  const { cores, waitedShare, fillSeconds } = suggestion.forecast;
  return (suggestion.ttlRaised
    ? `Raise the TTL to ${suggestion.ttl}, if your answers may be that old, to leave half of the database free. `
    : 'Your TTL leaves half of the database free. ')
    + `With these settings layered uses ${about(cores)} cores, ${percent(waitedShare)} of requests wait, `
    + `and a cold cache fills in ${seconds(fillSeconds)}.`;
}

function preset(name) {
  Object.entries(PRESETS[name].fields).forEach(([field, value]) => { form.elements[field].value = value; });
  write('preset-note', PRESETS[name].note);
  forecast();
}

let typing;
form.oninput = () => {
  write('preset-note', 'Your own numbers.');
  clearTimeout(typing);
  typing = setTimeout(forecast, 300);
};
Object.keys(PRESETS).forEach(name => { $(`preset-${name}`).onclick = () => preset(name); });
explainColumns($('forecast').querySelector('dl'), COLUMNS);
preset('catalogue');
