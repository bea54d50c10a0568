// Swagger UI has a dark theme, but does not choose it by itself.
document.documentElement.classList.toggle("dark-mode", matchMedia("(prefers-color-scheme: dark)").matches);

SwaggerUIBundle({
  url: "/openapi.json",
  dom_id: "#api",
  deepLinking: true,
  defaultModelExpandDepth: 4,
  // The validator is on another host.
  validatorUrl: null,
});
