// Shows one page of the project's docs folder.
import { marked } from './webjars/marked/16.4.1/lib/marked.esm.js';
import { $, element } from './page.js';

const pages = await (await fetch('api/manual')).json();
const asked = new URLSearchParams(location.search).get('page');
const page = [asked, 'experiments.md'].find(name => pages.includes(name));

$('pages').append(...pages.map(name => {
  const link = element('a', name.replace('.md', ''));
  link.href = `?page=${name}`;
  return link;
}));

if (page) {
  const content = document.createElement('template');
  content.innerHTML = marked.parse(await (await fetch(`docs/${page}`)).text());
  adapt(content.content);
  $('manual').append(content.content);
  if (location.hash) $(location.hash.slice(1))?.scrollIntoView();
} else {
  $('manual').append(element('p', 'The manual is in the project\'s docs folder. Start the lab beside it to read it here.'));
}

/** The pages are written to be read in the repository. */
function adapt(content) {
  for (const heading of content.querySelectorAll('h1, h2, h3, h4')) {
    heading.id = heading.textContent.toLowerCase().replace(/[^\w -]/g, '').replaceAll(' ', '-');
  }
  for (const image of content.querySelectorAll('img')) image.src = `docs/${image.getAttribute('src')}`;
  for (const link of content.querySelectorAll('a:not([href^=http], [href^="#"])')) {
    const target = link.getAttribute('href');
    if (target.startsWith('..')) link.removeAttribute('href'); // The lab does not serve the source code.
    else link.href = pages.includes(target.split('#')[0]) ? `?page=${target}` : `docs/${target}`;
  }
}
