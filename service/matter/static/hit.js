// Steps through the highlighted matches of an email that was opened from a search.
"use strict";

{
  const button = document.getElementById("next-match");
  const marks = [...document.querySelectorAll(".paper mark")].filter((mark) => mark.checkVisibility());
  let at = -1;
  button.hidden = !marks.length;
  button.addEventListener("click", (event) => {
    event.preventDefault();
    marks[at]?.classList.remove("current");
    at = (at + 1) % marks.length;
    marks[at]?.classList.add("current");
    marks[at]?.scrollIntoView({ block: "center" });
  });
}
