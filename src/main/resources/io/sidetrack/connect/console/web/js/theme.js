// This is a classic script and not a module, so that the chosen theme applies before the first
// paint.
(() => {
  const THEMES = ['auto', 'light', 'dark'];
  const root = document.documentElement;
  root.dataset.theme = localStorage.getItem('sidetrack.theme') ?? 'auto';

  document.addEventListener('DOMContentLoaded', () => {
    const button = document.getElementById('theme');
    const label = () => (button.textContent = `Theme: ${root.dataset.theme}`);
    label();
    button.addEventListener('click', () => {
      root.dataset.theme = THEMES[(THEMES.indexOf(root.dataset.theme) + 1) % THEMES.length];
      localStorage.setItem('sidetrack.theme', root.dataset.theme);
      label();
    });
  });
})();
