// The service worker shows each push and opens its card. It caches nothing,
// handles no request, and gives a notification no button that decides.

const inbox = self.registration.scope;

self.addEventListener("install", () => self.skipWaiting());

self.addEventListener("push", (event) => {
  const { title, body, tag, lang, url } = event.data.json();
  const icon = new URL("icon-192.png", self.location.href).href;
  event.waitUntil(self.registration.showNotification(title, { body, tag, lang, icon, data: { url } }));
});

self.addEventListener("notificationclick", (event) => {
  event.notification.close();
  const target = new URL(event.notification.data?.url || inbox, inbox);
  event.waitUntil(self.clients.openWindow(target.origin === self.location.origin ? target.href : inbox));
});
