pages.save: Guardar
pages.copy: Copiar el enlace
pages.copied: Enlace copiado
pages.sign_out: Cerrar sesión
pages.offline: No se pudo conectar con el servidor. Revisa tu conexión e inténtalo de nuevo.
pages.ask_invitation: Pide una invitación a tu administrador.
pages.get_app: "Abre la app de {name} y configura allí las aprobaciones."
pages.model_translated: Esta página fue traducida por un modelo de lenguaje.
pages.still: "Esta página no se actualiza sola. Recárgala para ver el estado actual."
pages.out_of_touch: "Esta página perdió la conexión con el servidor y puede estar desactualizada. Sigue intentándolo."
pages.reopen: "Abrir la página de nuevo"

pages.unknown.title: Aquí no hay nada
pages.unknown.text: Puede que el enlace esté incompleto o que la solicitud haya terminado hace tiempo. Abre de nuevo el enlace desde el mensaje que recibiste.
pages.outage.title: Inténtalo de nuevo
pages.outage.text: El servicio tiene problemas. Vuelve a cargar esta página en un momento para ver el estado.
pages.refused.title: No se pudo completar
pages.refused.text: No se cambió nada. Abre la página de nuevo y vuelve a intentarlo.

pages.card.asks: "{client} solicita"
pages.card.asked: "{client} solicitó"
pages.card.left: Quedan {time}
pages.card.days: "{days} d {hours} h"
pages.card.open_app: "Abrir en la app"
pages.card.reveal: Ver todo
pages.card.facts: Más sobre esta solicitud
pages.card.claim: En palabras de {client}
pages.card.claim_unchecked: Este mensaje no se ha comprobado.
pages.card.scopes: Acceso
pages.card.approve: Aprobar
pages.card.deny: Rechazar
pages.card.report: Yo no pedí esto
pages.card.reported: Gracias por avisar. {client} no podrá pedirte nada durante 20 minutos y el aviso queda registrado para tu administrador.
pages.card.passkey_hint: Confirmarás con tu llave de acceso.
pages.card.code: Código
pages.card.code_hint: Escribe los cuatro dígitos que te dio {client}. Puedes pedir que te los repita.
pages.card.withdraw: Retirar mi aprobación
pages.card.result: Resultado
pages.card.result_caption: Según el servicio que la ejecutó
pages.card.tool: "Acción: {tool}"
pages.card.reference: "Referencia: {id}"
pages.card.requested: "Fecha de solicitud:"
pages.card.suspect: "Avisaste de otra solicitud de {client}. Aprueba esta solo si la pediste tú."
pages.card.suspect_team: "{user} avisó de que no pidió otra solicitud de {client}."
pages.card.over: "Se acabó el tiempo para responder."
pages.card.elsewhere: "Se respondió desde otra página u otro dispositivo."
pages.card.took_back: "Retiraste tu aprobación. Puedes responder de nuevo."
pages.card.no_withdrawals: "Has retirado tu aprobación tres veces, que es el límite. Si deniegas ahora, la solicitud termina para todos."

pages.phase.pending.title: Pendiente de ti
pages.phase.pending.text: No ocurre nada si no la apruebas.
pages.phase.approved.title: Aprobada
pages.phase.approved.text: Ahora puede ejecutarse una sola vez, tal como se muestra. Puedes volver a {client}. Si ya no está esperando, no se ejecutará nada hasta que lo pida de nuevo.
pages.phase.confirmed.title: Aprobada
pages.phase.confirmed.text: Puedes volver a {client}.
pages.phase.redeemed.title: Aprobada y utilizada
pages.phase.redeemed.text: Se entregó para su ejecución. Aún no se ha comunicado el resultado.
pages.phase.succeeded.title: Hecho
pages.phase.succeeded.text: Se aprobó y el servicio indica que se ejecutó.
pages.phase.failed.title: Aprobada, pero falló
pages.phase.failed.text: El servicio indica un fallo. Consulta con {client} antes de volver a intentarlo.
pages.phase.denied.title: Rechazada
pages.phase.denied.text: Esta solicitud no se llevará a cabo.
pages.phase.withdrawn.title: Retirada
pages.phase.withdrawn.text: Retiraste tu aprobación a tiempo. Esta solicitud no se llevará a cabo.
pages.phase.unverified.title: Sin confirmar
pages.phase.unverified.text: No pudimos confirmar que eras tú, así que no se aprobó nada. Contacta con {client} si aún lo quieres.
pages.phase.expired.title: Caducada
pages.phase.expired.text: Esta solicitud caducó sin respuesta, así que no se aprobó nada. Si aún la quieres, pide a {client} que la envíe de nuevo.
pages.phase.lapsed.title: Aprobada, pero no utilizada
pages.phase.lapsed.text: La aprobación caducó antes de utilizarse y ya no se puede usar.
pages.phase.superseded.title: Sustituida
pages.phase.superseded.text: "{client} la sustituyó por una solicitud más reciente, así que esta no se llevará a cabo. Busca la nueva."
pages.phase.changed.title: "Cambiada"
pages.phase.changed.text: "Una de las personas que aprueban cambió esta solicitud, así que no seguirá adelante tal como se muestra. Si hace falta tu respuesta, recibirás la cambiada."
pages.phase.cancelled.title: Cancelada
pages.phase.cancelled.text: Esta solicitud se canceló y no se llevará a cabo. No tienes que hacer nada.
pages.phase.wrong_code.title: "Sin confirmar"
pages.phase.wrong_code.text: "El código fue incorrecto tres veces, así que no se aprobó nada. Contacta con {client} si aún lo quieres."
pages.phase.resent.title: "Hay que pedirlo de nuevo"
pages.phase.resent.text: "Esta solicitud terminó porque los dispositivos de quien debía aprobarla cambiaron después de hacerse. No se aprobó nada. Si {client} vuelve a pedirlo, recibirás una nueva."
pages.phase.undeliverable.title: "No aprobada"
pages.phase.undeliverable.text: "Esta solicitud terminó porque quienes debían aprobarla no pudieron hacerlo. No se aprobó nada."

pages.way.app: Para aprobarla, abre la aplicación en tu teléfono registrado.
pages.way.voice: Para aprobarla, responde a {client} en la conversación.
pages.way.too_new: Tu dispositivo se configuró después de esta solicitud y, por seguridad, no puede aprobarla. Pide a {client} que la envíe de nuevo.
pages.way.older: "Tu dispositivo se configuró después de hacerse esta solicitud, así que no puede aprobarla. Usa el mensaje que recibiste."
pages.way.link_ended: "Tus dispositivos o tu cuenta cambiaron después de enviarse este enlace, así que por tu seguridad no puede aprobar. Pide a {client} que envíe la solicitud de nuevo."
pages.way.no_key: "Para aprobarla necesitas un dispositivo configurado para aprobaciones. Configura uno y pide a {client} que envíe la solicitud de nuevo."
pages.way.address: Para aprobarla necesitas una llave de acceso, y no funcionan en esta dirección. Avisa a tu administrador de que el servicio necesita un nombre de dominio, no una dirección IP.
pages.way.weak_key: "Para aprobar esto hace falta un dispositivo que compruebe tu cara, huella o PIN, y el tuyo no está configurado para ello."
pages.way.own_only: "Tu dispositivo se configuró para aprobar solo tus propias solicitudes. Para aprobar las de otros, pide una invitación a tu administrador."

pages.problem.late: Esta solicitud ya se había respondido o había terminado, así que tu última respuesta no cambió nada.
pages.problem.other_card: Tu respuesta no correspondía a lo que se muestra aquí. Léelo y responde de nuevo.
pages.problem.needs_key: Este enlace por sí solo no permite aprobar. No se aprobó nada.
pages.problem.needs_check: "Tu dispositivo debe comprobar que eres tú con el rostro, la huella o el PIN. No se aprobó nada. Intentos restantes: {tries}."
pages.problem.check_failed: "La comprobación de la llave de acceso no se completó, así que no se aprobó nada. Reinténtalo o usa otro dispositivo. Intentos restantes: {tries}."
pages.problem.wrong_code: "Ese no es el código. Intentos restantes: {tries}."
pages.problem.short_code: "El código tiene cuatro dígitos. No se contó como intento."

pages.passkey.needs_script: Las llaves de acceso necesitan JavaScript. Actívalo o abre esta página en otro navegador.
pages.passkey.failed: La comprobación de la llave de acceso no terminó. Puedes volver a intentarlo.
pages.passkey.duplicate: Este dispositivo ya tiene tu llave de acceso. Abre la invitación en el dispositivo que quieras añadir.
pages.passkey.unsupported: Este navegador no puede usar llaves de acceso.
pages.passkey.elsewhere: Si esta página se abrió dentro de otra aplicación, elige «Abrir en el navegador» en su menú o copia el enlace en Safari o Chrome.
pages.passkey.address: Las llaves de acceso no funcionan en esta dirección. Avisa a tu administrador de que el servicio necesita un nombre de dominio, no una dirección IP.

pages.sign_in.title: Iniciar sesión
pages.sign_in.text: Usa la llave de acceso que creaste para este sitio.
pages.sign_in.again_title: Confirma que eres tú
pages.sign_in.again_text: Esta página necesita una comprobación reciente con tu llave de acceso.
pages.sign_in.button: Usar mi llave de acceso
pages.sign_in.first: ¿Aún no tienes llave de acceso?
pages.sign_in.lost: No se cambió nada. Usa tu llave de acceso y vuelve a intentarlo.
pages.sign_in.refused: No se aceptó esa llave de acceso. Puede que se haya eliminado. Prueba con otra o consulta a tu administrador.
pages.sign_in.repeat: "Tu sesión había terminado, así que lo último que pulsaste no se realizó. Repítelo si aún lo quieres."

pages.upstream.button: Inicia sesión con {provider} para crear una
pages.upstream.refused.title: No se pudo iniciar sesión
pages.upstream.refused.text: Se canceló, tardó demasiado o no corresponde a ninguna cuenta de aquí. Reinténtalo o pide una invitación a tu administrador.
pages.upstream.stale.title: Vuelve a iniciar sesión primero
pages.upstream.stale.text: Tu proveedor usó una sesión anterior y no te pidió identificarte. Cierra esa sesión, o abre esta página en una ventana privada, y empieza de nuevo.
pages.upstream.undated.title: Pide una invitación
pages.upstream.undated.text: Tu proveedor no indica cuándo iniciaste sesión, así que aún no se puede usar esta vía. Pide una invitación a tu administrador.
pages.upstream.enrolled.title: Ya tienes un dispositivo
pages.upstream.enrolled.text: Inicia sesión con su llave de acceso para añadir otro. Si lo has perdido, pide una invitación a tu administrador.
pages.upstream.outage.title: "No se pudo completar el inicio de sesión"
pages.upstream.outage.text: "Tu proveedor o este servicio tiene problemas. Espera un momento antes de intentarlo de nuevo."
pages.upstream.restart: "Empezar de nuevo"

pages.enrol.title: Crea tu llave de acceso
pages.enrol.for: Para {user}
pages.enrol.text: Una llave de acceso demuestra que eres tú con tu rostro, tu huella o el bloqueo de pantalla. Estos nunca salen de tu dispositivo.
pages.enrol.name: Nombre de este dispositivo
pages.enrol.button: Crear llave de acceso
pages.enrol.not_you: Si no eres tú, cierra esta página.
pages.enrol.bad_name: Usa un nombre más corto, en texto simple.
pages.enrol.full: No se puede añadir este dispositivo hasta que elimines otro.
pages.enrol.refused: No se aceptó la llave de acceso. Reinténtalo en un dispositivo con bloqueo de pantalla o PIN.
pages.enrol.spent.title: Esta invitación ya no sirve
pages.enrol.spent.text: Ya se usó, caducó o se sustituyó por otra más reciente. Si no la usaste tú, pide otra a tu administrador.

pages.inbox.title: Bandeja
pages.inbox.pending: Pendientes de ti
pages.inbox.none_pending: No hay nada que responder.
pages.inbox.past: Anteriores
pages.inbox.open: "Aún abiertas, sin esperar tu respuesta"
pages.inbox.older: "Ver solicitudes anteriores"
pages.inbox.cut: "No se muestran las solicitudes anteriores."

pages.settings.title: Ajustes
pages.settings.user: Sesión iniciada como {user}
pages.done.enrolled: Tu llave de acceso está lista. Puede aprobar las solicitudes que se hagan a partir de ahora.
pages.done.removed: Se eliminó el dispositivo.
pages.done.channels: Se guardó tu elección.
pages.done.user_code: Se guardó tu código personal.
pages.done.enrolled_admin: "Tu llave de acceso está lista. Úsala para entrar en la consola."
pages.done.signed_out: "Cerraste la sesión."
pages.done.permit: "El permiso terminó. Se te volverá a preguntar por esas acciones."
pages.done.permit_overlapped: "El permiso ha terminado. Otro de tus permisos aún puede autorizar esas llamadas, así que revisa los que quedan."
pages.done.uninvited: "La invitación ya no funciona."
pages.done.renamed: "Se guardó el nombre."
pages.done.away: "Se ha registrado tu ausencia."
pages.done.back: "Ya no figuras como ausente."
pages.done.no_user_code: "Se borró tu código personal."
pages.not_done.removed: Ese dispositivo ya se había eliminado.
pages.not_done.channels: Elige al menos una forma de contacto.
pages.not_done.user_code: No se cambió tu código personal. Usa entre 4 y 64 caracteres.
pages.not_done.uninvited: "Esa invitación ya se había usado o había caducado. Revisa la lista de tus dispositivos."
pages.not_done.renamed: "No se cambió el nombre. Usa uno más corto, solo con texto."
pages.not_done.no_user_code: "No se borró tu código personal."

pages.devices.title: Tus dispositivos
pages.devices.passkey: Llave de acceso
pages.devices.device_key: Aplicación
pages.devices.pairing: "Teléfono vinculado"
pages.devices.this: en uso aquí
pages.devices.add: Añadir un dispositivo
pages.devices.scan: "Escanéalo con el nuevo dispositivo. Sirve una vez, hasta:"
pages.devices.qr: Código QR de la invitación
pages.devices.keep_secret: Quien lo use podrá aprobar en tu nombre. No se lo des nunca a quien te llame ni a un asistente.
pages.devices.here: Añadir una llave desde este navegador
pages.devices.remove: Eliminar
pages.devices.keep: Conservar
pages.devices.remove_named: Eliminar {device}
pages.devices.remove_text: Ya no podrá iniciar sesión, aprobar ni recibir notificaciones.
pages.devices.remove_pairing: "Este teléfono dejará de recibir tus solicitudes, y los botones que ya tiene dejarán de funcionar."
pages.devices.remove_ends: "Terminan los permisos que pueda haber concedido y sus aprobaciones aún no usadas. Los enlaces que ya recibiste dejan de aprobar."
pages.devices.remaining: "Esto aún puede aprobar una solicitud nueva:"
pages.devices.none_remaining: "Nada más puede aprobar por ti."
pages.devices.by_channel: "{channel}, para solicitudes que solo necesitan un toque"
pages.devices.remove_this: Se cerrará tu sesión aquí.
pages.devices.remove_last: Es tu única llave de acceso. Sin ella no podrás abrir tu bandeja hasta que te registres de nuevo.
pages.devices.rename: "Renombrar"
pages.devices.rename_named: "Renombrar {device}"
pages.devices.new_name: "Nombre nuevo"
pages.devices.outstanding: "Hay una invitación para añadir un dispositivo, válida hasta:"
pages.devices.show: "Mostrarla"
pages.devices.uninvite: "Revocarla"
pages.devices.replaces: "Una invitación nueva sustituye a la actual."

pages.push.title: Notificaciones en este dispositivo
pages.push.unsupported: Este navegador no puede mostrar notificaciones. En un iPhone o iPad, elige Compartir, luego Añadir a pantalla de inicio, y ábrelo desde allí.
pages.push.off: Recibe una notificación cuando haya una solicitud pendiente.
pages.push.on: Las notificaciones están activadas. Se desactivan al cerrar la sesión aquí.
pages.push.blocked: Las notificaciones están bloqueadas para este sitio. Permítelas en los ajustes del navegador y reinténtalo.
pages.push.failed: No funcionó. Reinténtalo o usa otro navegador.
pages.push.turn_on: Activar notificaciones
pages.push.turn_off: Desactivar notificaciones

pages.channels.title: Cómo contactarte
pages.channels.text: Si ninguna de tus opciones sirve para una solicitud, llegará por otra vía.
pages.channel.fcm: Notificación de la aplicación
pages.channel.web_push: Notificación del navegador
pages.channel.slack: Slack
pages.channel.teams: Microsoft Teams
pages.channel.telegram: Telegram
pages.channel.ntfy: ntfy
pages.channel.sms: Mensaje de texto
pages.channel.email: Correo electrónico
pages.channel.webhook: El sistema de tu organización

pages.user_code.title: Código personal
pages.user_code.text: Algunos servicios deben indicar este código antes de poder enviarte una solicitud. Usa entre 4 y 64 caracteres, y no una contraseña que uses en otro sitio.
pages.user_code.label: Código nuevo
pages.user_code.set: "Tienes un código. No se puede mostrar."
pages.user_code.unset: "No tienes código."
pages.user_code.clear: "Borrar mi código"

pages.team.user: "En nombre de"
pages.team.why: "Por qué se te pregunta"
pages.team.why.self: "Se hace en tu nombre."
pages.team.why.manager: "Eres responsable de {user}."
pages.team.why.group: "Estás en el grupo {group}."
pages.team.why.named: "Figuras entre quienes aprueban esta acción."
pages.team.why.deputy: "Eres suplente de {name} y respondes en su lugar."
pages.team.why.escalated: "La solicitud se te ha escalado."
pages.team.approved: "Aprobada por"
pages.team.deputy: "{deputy}, como suplente de {name}"
pages.team.denied: "Rechazada por"
pages.team.needed: "Aún falta"
pages.team.places: "{count} de {who}"
pages.team.nobody: "alguien que ya no está disponible"
pages.phase.voted.title: "Tu aprobación ya cuenta"
pages.phase.voted.text: "No pasará nada hasta que aprueben también los demás."
pages.phase.others.title: "Esperando a otras personas"
pages.phase.others.text: "No pasará nada hasta que aprueben."
pages.way.others: "Otras personas deben aprobar esta solicitud. Tú aún puedes rechazarla."
pages.way.filled: "Otra persona ya aprobó en el lugar que podías ocupar. Aún puedes denegar la solicitud."
pages.way.out: "No te quedan intentos para aprobar esta solicitud. Otras personas aún pueden aprobarla, y tú aún puedes denegarla."
pages.way.sponsored: "En las últimas 24 horas, un administrador configuró tu dispositivo y también eligió o configuró a alguien que ya aprobó. Solo puede contar uno de los dos, así que debe aprobar otra persona."
pages.way.deputy_sponsored: "El administrador que te nombró suplente también eligió o configuró a alguien que ya aprobó. Solo puede contar uno de los dos, así que debe aprobar otra persona."
pages.problem.not_yours: "No te corresponde dar esa respuesta a esta solicitud."
pages.problem.unreadable: "No se pudo usar esa respuesta. El motivo debe ser texto simple de hasta 500 caracteres."
pages.card.reason: "¿Vas a rechazarla? Di por qué"
pages.card.reason_hint: "Opcional. Al pulsar Rechazar, lo verán el agente y los demás aprobadores, si los hay."
pages.card.reason_given: "El motivo indicado"
pages.card.lift: "¿La rechazaste por error? Deja que vuelva a preguntar"
pages.card.lifted: "{client} ya puede volver a preguntar."
pages.card.lifted_barred: "Esta denegación ya no impide que {client} vuelva a pedirlo, pero por ahora lo impide un aviso o una denegación posterior."
pages.permit.title: "Permitido sin preguntar"
pages.permit.granted: "También permitiste llamadas como esta"
pages.permit.left: "Llamadas restantes: {count}. Hasta:"
pages.permit.used_up: "Este permiso se ha agotado, así que se te volverá a preguntar."
pages.permit.pinned: "Solo con estos valores"
pages.permit.totals: "Queda del total"
pages.permit.calls: "Llamadas que permitió"
pages.permit.no_calls: "Ninguna todavía."
pages.permit.all_calls: "Verlas completas ({count})"
pages.permit.older_calls: "Ver llamadas anteriores"
pages.permit.granted_at: "Diste este permiso con: {title}"
pages.permit.call.used: "usada"
pages.permit.call.open: "aún sin usar"
pages.permit.call.unused: "no se usó"
pages.permit.revoke: "Revocar"
pages.permit.ended: "El permiso que concediste con esta solicitud ha terminado. Cualquier otro permiso tuyo sigue vigente."
pages.change.button: "Cambiar"
pages.change.title: "Cambiar la solicitud"
pages.change.text: "Verás la solicitud cambiada antes de aprobarla."
pages.change.example: "Escríbelo así: {number}"
pages.change.yes: "Sí"
pages.change.no: "No"
pages.change.back: "Volver"
pages.change.review: "Revisar"
pages.change.unreadable: "No se pudo leer un número con seguridad. Escríbelo como en el ejemplo, sin más decimales de los que tiene su moneda."
pages.change.same: "No cambiaste nada. Cambia un valor, o vuelve y responde a la solicitud tal como está."
pages.change.refused: "Las reglas de esta acción no permiten ese cambio. Prueba otros valores o vuelve."
pages.change.by: "Cambiada por"
pages.change.draft: "Nada cambia si no apruebas esto."
pages.change.discard: "Volver a la solicitud original"
pages.batch.title: "Solicitudes en esta lista: {count}"
pages.batch.waiting: "Esperan tu respuesta: {count}"
pages.batch.none_waiting: "Ninguna espera tu respuesta."
pages.batch.leave_out: "Excluir esta"
pages.batch.hint: "Las que excluyas se deniegan y las demás se aprueban."
pages.batch.approve: "Aprobar las demás"
pages.batch.deny: "Denegar todas"
pages.batch.all: "Ver todas las que llegaron con esta"
pages.away.offer: "¿Vas a ausentarte?"
pages.away.title: "Ausencia"
pages.away.text: "Desde ahora y hasta que vuelvas, las solicitudes pasan a la siguiente persona sin esperarte. Seguirás recibiéndolas y podrás responder."
pages.away.until: "Ausente hasta"
pages.away.zone: "Zona horaria:"
pages.away.deputy: "Suplente (opcional)"
pages.away.deputy_hint: "Su correo, teléfono o identificador. Podrá aprobar en tu lugar donde se admitan suplentes, pero nunca lo que se pida en tu propio nombre. Se avisa a ambos."
pages.away.bad_time: "No se guardó nada. Elige una fecha y hora futuras, dentro de un año como máximo."
pages.away.bad_deputy: "No se guardó nada. Esa persona no puede ser tu suplente. Indica el correo, teléfono o identificador completo de otra persona con cuenta aquí."
pages.away.own: "Estás ausente hasta:"
pages.away.own_deputy: "Tu suplente es {name}."
pages.away.back: "Ya he vuelto"
pages.away.replace: "Volver a definirla"
pages.away.covering: "Eres suplente de {name} hasta:"
pages.queue.last: "Tu última respuesta"
pages.queue.next: "La siguiente solicitud"
pages.follows.yours: "Rechazaste la solicitud anterior:"
pages.follows.others: "{name} rechazó la solicitud anterior:"
pages.follows.no_reason: "No se indicó ningún motivo."
pages.follows.differs: "Qué ha cambiado"
pages.follows.same: "Todos los valores son los mismos."
pages.follows.now: "Ahora"
