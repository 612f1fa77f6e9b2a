// Starts Swagger UI. Its validator is a service on the internet, so it is turned off.

// Behind a proxy's path prefix, requests and their key must go below that prefix, which only the browser knows.
const servers = [{ url: new URL(".", location.href).href.replace(/\/$/, "") }];

fetch("openapi.json")
  .then((reply) => reply.json())
  .then((spec) => SwaggerUIBundle({ spec: { ...spec, servers }, dom_id: "#docs", deepLinking: true, validatorUrl: null }));
