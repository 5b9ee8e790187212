// What every part of the page uses to write text, numbers and tables.
import { colourOf } from './strategies.js';

export const $ = id => document.getElementById(id);

export function element(tag, text = '', strategy) {
  const created = document.createElement(tag);
  created.textContent = text;
  if (strategy) created.style.setProperty('--colour', colourOf(strategy));
  return created;
}

/** Leaves unchanged text alone, so that a screen reader does not repeat it every second. */
export function write(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text;
}

export const count = number => number.toLocaleString('en');

/** Three significant digits at most. */
export const about = number => number.toLocaleString('en', { maximumSignificantDigits: 3 });

export const percent = share => share > 0 && share < 0.001 ? '< 0.1%' : `${+(100 * share).toFixed(1)}%`;

export const millis = ms =>
  ms >= 1000 ? `${+(ms / 1000).toFixed(1)} s` : `${+ms.toFixed(ms < 10 ? 1 : 0)} ms`;

export const seconds = s =>
  s >= 5400 ? `${+(s / 3600).toFixed(1)} h` : s > 90 ? `${Math.round(s / 60)} min` : `${+s.toFixed(s < 10 ? 1 : 0)} s`;

export const secondsBetween = (from, to) => Math.max(0, Math.round((Date.parse(to) - Date.parse(from)) / 1000));

/** A column is [title, what it means, its value for a row]. A row has a title and a strategy. */
export function fillTable(table, corner, columns, rows) {
  const head = element('tr');
  head.append(...[corner, ...columns.map(([title]) => title)].map(title => element('th', title)));
  table.replaceChildren();
  table.createTHead().append(head);
  table.createTBody().append(...rows.map(row => {
    const line = element('tr', '', row.strategy);
    line.append(element('th', row.title), ...columns.map(([, , value]) => element('td', value(row))));
    return line;
  }));
}

export function explainColumns(list, columns) {
  list.replaceChildren(...columns.flatMap(([title, meaning]) => [element('dt', title), element('dd', meaning)]));
}
