// Shows the frame that was recorded for a control's value. frames.py writes the HTML.
for (const player of document.querySelectorAll(".player")) {
  const [slider, readout, menu, image, caption] = ["input", "output", "select", "img", "p"].map(
    (tag) => player.querySelector(tag),
  );
  const show = () => {
    if (slider) menu.selectedIndex = slider.valueAsNumber;
    const choice = menu.selectedOptions[0];
    image.src = choice.dataset.frame;
    caption.textContent = choice.dataset.caption;
    if (slider) readout.textContent = slider.ariaValueText = choice.text;
  };
  player.addEventListener("input", show);
  show();

  // Fetch the other frames once the figure is in sight, so that the first drag is smooth.
  new IntersectionObserver((entries, observer) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    observer.disconnect();
    player.frames = [...menu.options].map((x) => Object.assign(new Image(), { src: x.dataset.frame }));
  }).observe(player);
}
