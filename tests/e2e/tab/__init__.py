"""The tab in Chromium. Being a package lets its tests share one real `hermes dashboard`."""
