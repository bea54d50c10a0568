// This page answers a form. Coming Back to it would ask the browser to send that form again, so its
// place in the history goes to the page that the form was on.
"use strict";

history.replaceState(null, "", document.referrer.startsWith(`${location.origin}/`) ? document.referrer : "/");
