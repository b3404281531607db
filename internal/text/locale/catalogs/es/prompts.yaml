# The first six keys go into texts. An á, í, ó or ú in them would double the cost of each.
prompt.subject: "{client} te pide aprobar una solicitud"
prompt.body: Tienes {time} para responder.
prompt.brief: "{client}: ¿apruebas? Quedan {time}"
prompt.seconds: "{count} s"
prompt.minutes: "{count} min"
prompt.hours: "{count} h"
prompt.caution: No reenvíes este mensaje. Si no lo has pedido, abre la solicitud e indícalo.
prompt.quote: "En palabras de {client}, sin comprobar:"
prompt.more: Esta solicitud tiene más detalles de los que caben aquí. Ábrela para verlos todos.
prompt.open: Abrir la solicitud
prompt.approve: Aprobar
prompt.deny: Rechazar
prompt.next: Siguiente
prompt.telegram.press_again: "Si este mensaje no cambia al pulsar, vuelve a pulsar: Telegram descarta la pulsación si el servidor está suspendido o sin conexión."
prompt.private: Solo tú puedes ver este enlace, y sirve para aprobar. No lo compartas.
prompt.tool: Acción
prompt.scopes: Acceso
prompt.closed.subject: "{client} te pidió aprobar una solicitud"
prompt.closed.approved: Has aprobado esta solicitud.
prompt.closed.answered: "Ninguna solicitud de esta lista sigue pendiente. Ábrela para ver qué pasó con cada una."
prompt.closed.denied: Has rechazado esta solicitud.
prompt.closed.unverified: Esta solicitud terminó porque no se pudo confirmar tu identidad.
prompt.closed.abandoned: Esta solicitud caducó sin respuesta.
prompt.closed.expired: Esta solicitud caducó sin respuesta.
prompt.closed.undeliverable: Esta solicitud terminó porque no se pudo entregar.
prompt.closed.superseded: Esta solicitud se sustituyó por otra más reciente.
prompt.closed.cancelled: Esta solicitud se canceló.
notice.subject: Aviso de seguridad sobre tus aprobaciones
notice.device_added: Un nuevo dispositivo puede aprobar solicitudes por ti en {host} ({device}). Si no has sido tú, avisa ya a tu administrador.
notice.device_removed: Se ha quitado un dispositivo de tus aprobaciones en {host} ({device}). Si no has sido tú, avisa ya a tu administrador.
notice.invited: Se ha creado una invitación para registrar un dispositivo a tu nombre en {host}. Si no la esperabas, avisa ya a tu administrador.
notice.address_changed: Han cambiado tus datos de contacto para las aprobaciones en {host}. Si no lo esperabas, avisa ya a tu administrador.
notice.away: "Se ha registrado tu ausencia en {host} hasta el {until}. Si no lo esperabas, avisa ahora a tu administrador."
notice.away_with_deputy: "Se ha registrado tu ausencia en {host} hasta el {until}, y {name} puede aprobar en tu lugar. Si no lo esperabas, avisa ahora a tu administrador."
notice.back: "Ya no figuras como ausente en {host} y no tienes suplente."
notice.deputy_named: "Eres suplente de {name} en {host} hasta el {until}, y se te puede pedir que apruebes en su lugar."
notice.deputy_relieved: "Ya no eres suplente de {name} en {host}."
notice.pair.subject: Vincular con Argseal
notice.pair: Pulsa el botón para responder en este teléfono a las solicitudes de aprobación de {host}.
notice.pair.button: Vincular este teléfono
notice.ntfy.quota.subject: "La cuota diaria de ntfy está por agotarse"
notice.ntfy.quota: "ntfy solo admite {count} mensajes más hoy, y una aprobación necesita dos o más. Después, ninguna solicitud llegará a este teléfono hasta el día siguiente."
notice.test.title: Solicitud de ejemplo
notice.test.action: ninguna; es solo una prueba
notice.test.open: Abrir la bandeja
notice.test.subject: Mensaje de prueba
notice.test: Esta es una prueba de {host}. Puedes recibir solicitudes por este medio. No tienes que hacer nada.

prompt.team.subject: "{client} pide tu aprobación en nombre de {user}"
prompt.team.caution: "No reenvíes este mensaje. El enlace es solo tuyo."
prompt.reminder: "Recordatorio: {subject}"
prompt.permit.show: "Permitir más…"
prompt.permit.grant: "Aprobar y permitir"
prompt.revoke: "Revocar el permiso"
prompt.closed.pending: "Tu aprobación ya cuenta. Faltan otras personas por responder."
prompt.closed.no_longer_asked: "Ya no estás entre las personas que pueden responder a esta solicitud."
prompt.closed.approved_by: "Aprobada por {names}."
prompt.closed.denied_by: "Rechazada por {names}."
prompt.changed_by: "Cambiada por {name}."
