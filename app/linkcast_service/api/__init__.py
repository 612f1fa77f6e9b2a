"""The HTTP interface. `app.create_app` assembles it; `routes/` holds what each route does."""
