// Steps through the highlighted matches of an email that was opened from a search.
"use strict";

{
  // Formatted mail is in a frame, and a page of a PDF has boxes. Either may be switched off.
  const matches = () => [...document.querySelectorAll(".paper :is(mark, iframe.formatted, .hits rect)")]
    .filter((each) => each.getClientRects().length)
    .flatMap((each) => each.contentDocument ? [...each.contentDocument.querySelectorAll("mark")] : each);
  const button = document.getElementById("next-match");
  let current;
  addEventListener("load", () => { button.hidden = !matches().length; });
  button.addEventListener("click", (event) => {
    event.preventDefault();
    const all = matches();
    if (current) current.style.outline = "";
    current = all[(all.indexOf(current) + 1) % all.length];
    if (current && !current.matches("rect")) current.style.outline = "2px solid";
    current?.scrollIntoView({ block: "center" });
  });
}
