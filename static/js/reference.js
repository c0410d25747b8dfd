// The API reference. A call that is tried goes with the reader's session.

const place = document.getElementById("reference");

// Swagger UI has a dark theme of its own, under this class.
const root = document.documentElement;
const followTheme = () => root.classList.toggle("dark-mode", root.dataset.theme === "dark");
addEventListener("themechange", followTheme);
followTheme();

window.SwaggerUIBundle({
  domNode: place,
  url: place.dataset.schema,
  defaultModelsExpandDepth: 0,
  validatorUrl: null,
  showMutatedRequest: false,
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = place.dataset.csrf;
    return request;
  },
});
