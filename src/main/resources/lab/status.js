// What is happening now: the instances, the latest answer and the last few seconds in words.
import { $, count, element, seconds, secondsBetween, write } from './page.js';

const TROUBLE = { STARTING: 'starting', SILENT: 'not answering', DOWN: 'down' };

export function showStatus(state) {
  showLinks(state.links);
  showInstances(state.instances);
  showAnswer(state);
  showRecent(state);
}

/** The style sheet hides everything else that was live. */
export function showLabGone() {
  $('instances').replaceChildren(...[...$('instances').children].map((_, i) => element('li', `#${i + 1} unknown`)));
}

function showLinks({ prices, grafana }) {
  $('prices-link').href = new URL('/prices/eu', prices);
  $('grafana-link').hidden = !grafana;
  if (grafana) $('grafana-link').href = grafana;
}

function showInstances(instances) {
  $('instances').replaceChildren(...instances.map(({ name, condition, settings }, i) => {
    const trouble = TROUBLE[condition];
    const chip = element('li', `#${i + 1} ${trouble ?? settings?.strategy}`, !trouble && settings?.strategy);
    chip.title = name;
    chip.classList.toggle('down', Boolean(trouble));
    return chip;
  }));
}

function showAnswer({ hotAnswer: answer, traffic, now }) {
  const ago = answer ? secondsBetween(answer.at, now) : 0;
  const status = !answer ? 'has not been answered yet'
    : answer.status <= 0 ? 'got no answer'
    : answer.status === 200 ? `200, ${answer.ageSeconds} s old`
    : `${answer.status}, failed`;
  write('answer-status', ago > 2 ? `${status} (${seconds(ago)} ago)` : status);
  $('answer-status').classList.toggle('bad', Boolean(answer) && answer.status !== 200);
  write('answer-body', answer?.body ?? '');
  write('answer-note', traffic?.keys !== 'HOT' ? 'The lab is not asking for eu now.'
    : answer?.cacheStatus ? `Cache-Status: ${answer.cacheStatus}` : '');
}

/**
 * A line for the strategy in force, and one for any earlier strategy whose requests failed or are still waiting. It
 * looks back further than the deadline, or it would never see a request run out of time.
 */
function showRecent({ samples, deadlineMillis }) {
  const recent = samples.slice(-Math.ceil(deadlineMillis / 1000) - 10);
  const strategies = [...new Set(recent.map(sample => sample.strategy).reverse())];
  $('recent').replaceChildren(...strategies.flatMap((strategy, i) => {
    const own = recent.filter(sample => sample.strategy === strategy);
    const sum = field => own.reduce((total, sample) => total + sample[field], 0);
    const [requests, pending, errors] = ['requests', 'pending', 'errors'].map(sum);
    const overdue = errors > 0 || own.slice(0, i ? undefined : -1).some(sample => sample.pending);
    if (i > 0 && !overdue) return [];

    const under = !strategy ? 'with no instance up' : strategy.includes('+') ? 'while switching' : `under ${strategy}`;
    const line = element('p', `${i ? 'Before that,' : 'Last'} ${own.length} s ${under}: ${count(requests)} requests, `
      + `${count(sum('waited'))} waited for a query, ${pending ? `${count(pending)} not answered yet, ` : ''}`
      + `${count(errors)} failed`
      + (sum('invented') ? `; ${count(sum('notFound'))} of ${count(sum('invented'))} invented got 404` : ''));
    line.classList.toggle('bad', overdue && i === 0);
    return [line];
  }));
}
