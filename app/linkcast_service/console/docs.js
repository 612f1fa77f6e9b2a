// Starts Swagger UI. Its validator is a service on the internet, so it is turned off.

SwaggerUIBundle({ url: "openapi.json", dom_id: "#docs", deepLinking: true, validatorUrl: null });
