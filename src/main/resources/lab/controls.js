// The strategy, traffic and fault controls.
import { $, element, seconds, secondsBetween, write } from './page.js';
import { expectOf, inOrder } from './strategies.js';

const DEFAULT_JITTER = 0.1;

let send;
let jitterWhenTicked;
let shownFlow;

export function wireControls(sender) {
  send = sender;
  $('jitter').onchange = event => change({ jitter: event.target.checked ? jitterWhenTicked : 0 });
  $('guard').onchange = event => change({ guard: event.target.checked });
  $('restore').onclick = () => send('DELETE', 'settings');
  $('clear-faults').onclick = () => send('DELETE', 'faults');
  $('stop-traffic').onclick = () => send('DELETE', 'traffic');
  $('traffic').onsubmit = event => {
    event.preventDefault();
    send('POST', 'traffic', new FormData(event.target));
  };
}

export function showControls(state) {
  const timeLeft = until => seconds(secondsBetween(state.now, until));
  showSettings(state, timeLeft);
  showTraffic(state, timeLeft);
  showFaults(state, timeLeft);
}

function change(settings) {
  if (settings.strategy) press(settings.strategy);
  write('held', 'Switching…');
  send('POST', 'settings', settings);
}

function press(strategy) {
  for (const button of $('strategies').children) button.setAttribute('aria-pressed', button.value === strategy);
  write('strategy-expect', expectOf(strategy));
}

function showSettings({ strategies, instances, held, asConfigured, tour }, timeLeft) {
  // Buttons are made once: replacing one between press and release would swallow the click.
  if (!$('strategies').children.length) {
    $('strategies').append(...inOrder(strategies).map(strategy => {
      const button = element('button', strategy, strategy);
      button.value = strategy;
      button.onclick = () => change({ strategy });
      return button;
    }));
  }
  $('restore').hidden = !held || tour.running;
  const running = instances.filter(instance => instance.settings);
  if (!running.length) {
    write('held', 'No instance is running.');
    return;
  }

  const settings = held?.settings ?? running[0].settings;
  press(settings.strategy);
  jitterWhenTicked = (!tour.running && settings.jitter) || running[0].configured.jitter || DEFAULT_JITTER;
  $('jitter').checked = settings.jitter > 0;
  $('guard').checked = settings.guard;
  const behind = running.filter(instance => JSON.stringify(instance.settings) !== JSON.stringify(settings)).length;
  const source = held && behind ? `Switching: ${behind} of ${running.length} instances to go.`
    : tour.running ? 'Set by the tour.'
    : held ? `Undone in ${timeLeft(held.until)}.`
    : asConfigured ? 'As configured.' : 'Not every instance is as configured.';
  write('held', `TTL ${settings.ttl}, jitter ${settings.jitter}. ${source}`);
}

function showTraffic({ traffic, tour }, timeLeft) {
  if (!traffic) {
    write('flow', 'No traffic.');
    return;
  }
  const { rate, keys } = $('traffic').elements;
  const option = [...keys.options].find(({ value }) => value === traffic.keys.toLowerCase());
  // Only when the traffic changes, so that what is being typed stays.
  if (shownFlow !== `${traffic.rate} ${traffic.keys}`) {
    shownFlow = `${traffic.rate} ${traffic.keys}`;
    rate.value = traffic.rate;
    option.selected = true;
  }
  const end = tour.running ? 'Set by the tour.' : `Stops in ${timeLeft(traffic.until)}.`;
  write('flow', `${traffic.rate} a second to ${option.text}. ${end}`);
}

function showFaults({ faults, tour }, timeLeft) {
  if (!$('faults').children.length) {
    $('faults').append(...faults.map(fault => {
      const button = element('button', fault.title);
      const explain = () => write('fault-expect', fault.expect);
      button.value = fault.id;
      button.onpointerenter = button.onfocus = explain;
      button.onclick = () => {
        explain();
        send('POST', `faults/${fault.id}`);
      };
      return button;
    }));
  }
  const on = faults.filter(fault => fault.until);
  write('faults-on', on.map(({ title, until }) => `${title}: ${timeLeft(until)} left.`).join(' '));
  $('clear-faults').hidden = !on.length || tour.running;
}
