product = Monitor de riesgo temprano
limits = Son señales automáticas, nunca un diagnóstico. Que aquí no haya nada no significa que todo el mundo esté a salvo.
skip = Saltar al contenido
sign_out = Cerrar sesión
copy = Copiar
copied = Copiado
dismiss = Cerrar el aviso
offline = No hay conexión con el servicio: esta página puede estar desactualizada y quizá no se envíen avisos.
signed_out = Tu sesión ha terminado. Vuelve a entrar en otra pestaña y sigue aquí.

nav-label = Páginas
nav-queue = Cola
nav-overview = Resumen
nav-team = Equipo
nav-audit = Registro
nav-account = Cuenta
nav-rota = Turnos

level-urgent = Urgente
level-concern = Preocupación

span-moment = menos de un minuto
span-minutes = { $count } min
span-hours = { $count } h

error-title = No ha funcionado
error-back = Volver a la cola
error-forbidden = Tu cuenta no tiene permiso para eso.
error-no_page = Esa página no existe.
error-failed = Algo ha fallado y no ha cambiado nada. Vuelve a intentarlo.
error-stale = Ese formulario ha caducado y no ha cambiado nada. Vuelve atrás, copia lo que escribiste y recarga la página.
error-too_large = Es demasiado largo. Vuelve atrás y acórtalo.
error-wrong = El nombre o la contraseña son incorrectos.
error-throttled = Demasiados intentos. Espera 15 minutos.
error-old_link = Ese enlace ya se usó o ha caducado. Pide otro a administración.
error-weak = Usa de 12 a 1024 caracteres, y que no sean siempre los mismos.

sign_in-title = Iniciar sesión
sign_in-name = Nombre
sign_in-password = Contraseña
sign_in-help = ¿No tienes cuenta o has perdido la contraseña? Pide un enlace a administración. El primero se obtiene con la orden: monitor invite

join-title = Elige una contraseña
join-password = Contraseña, de al menos 12 caracteres
join-button = Guardar y entrar
join-trust = Lo que ves aquí se compartió en confianza. Mira solo cuando vayas a ayudar y no lo difundas. Cada consulta queda registrada.

queue-view = Mostrar
queue-level = Nivel
queue-community = Comunidad
queue-any = Todo
queue-filter = Filtrar
queue-name = Nombre o ID de la persona
queue-search = Buscar
queue-end_search = Quitar la búsqueda
queue-search_lapsed = Esa búsqueda ha caducado, así que ves toda la cola.
queue-count = Casos: { $total }. Urgentes sin respuesta: { $urgent }.
queue-empty = Aquí no hay casos.
queue-left = Se ha ido; se borra como muy tarde el { $time }
queue-unwell = Una parte del servicio tiene un problema, así que pueden faltar avisos o casos.
queue-previous = Página anterior
queue-next = Página siguiente

views-active = Pendientes
views-waiting = Sin asumir
views-mine = Míos
views-follow_up = Seguimientos
views-resolved = Cerrados
views-all = Abiertos y cerrados

state-open = Sin asumir desde hace { $time }
state-shadow = En modo de prueba desde hace { $time }; sin aviso
state-claimed = Lo lleva { $holder }
state-asked = Esperando a { $holder } desde hace { $time }
state-contact = { $holder } está en contacto con esta persona
state-resolved = { $verdict }, hace { $time }
state-follow_up_due = Toca el seguimiento
state-follow_up = { $verdict }; toca el seguimiento

why-urgent =
    { $count ->
        [one] Un mensaje muestra señales de ideas de suicidio o autolesión.
       *[other] { $count } mensajes muestran señales de ideas de suicidio o autolesión.
    }
why-joined =
    { $count ->
        [one] Un mensaje muestra señales de ideas de suicidio o autolesión.
       *[other] { $count } mensajes, leídos juntos, muestran señales de ideas de suicidio o autolesión.
    }
why-reply =
    { $count ->
        [one] Una respuesta, leída con la pregunta de otro miembro, muestra señales de ideas de suicidio o autolesión.
       *[other] { $count } respuestas, cada una leída con la pregunta de otro miembro, muestran señales de ideas de suicidio o autolesión.
    }
why-concern =
    Se han acumulado señales en { $count ->
        [one] { $count } mensaje
       *[other] { $count } mensajes
    } de { $days ->
        [one] { $days } día
       *[other] { $days } días
    }: { $signs }.
why-one_day = Lo que escribió en un día muestra señales: { $signs }.
why-worse = Muestra señales más a menudo de lo habitual en esta persona: { $signs }.
why-reported = Otro miembro ha avisado de un mensaje suyo.
why-reported_only = Un miembro ha avisado de este mensaje. Solo se guarda el enlace y no se ha analizado nada.
why-edited = Un mensaje se editó después de motivar este caso.
why-urgent_gone = Un mensaje mostró señales de ideas de suicidio o autolesión. Se ha borrado o ya no se guarda.
why-gone = Los mensajes que motivaron este caso ya no se guardan.

case-unknown = Un mensaje señalado
case-claim = Asumir
case-renew = Sigo en ello
case-release = Soltar
case-reopen = Deshacer el veredicto
case-followed_up = Seguimiento hecho
case-to_finish = Cerrar o traspasar
case-evidence = Lo que escribió
case-open_message = Abrir para leer
case-label_joined =
    { $count ->
        [one] { $count } mensaje
       *[other] { $count } mensajes, leídos juntos
    }
case-label_reply = Respuesta a una pregunta
case-read_joined = Se escribieron seguidos y se leyeron juntos, como un solo texto. Puntuación: { NUMBER($score, minimumFractionDigits: 2, maximumFractionDigits: 2) }. Señales: { $signs }.
case-read_reply = Es una respuesta. Se leyó con la pregunta de otro miembro, que no se muestra aquí. Puntuación: { NUMBER($score, minimumFractionDigits: 2, maximumFractionDigits: 2) }. Señales: { $signs }.
case-parts_missing =
    { $count ->
        [one] { $count } parte se ha borrado o ahora está en un caso posterior.
       *[other] { $count } partes se han borrado o ahora están en un caso posterior.
    }
case-text_gone = El texto ya no se guarda.
case-context = Verlo en su contexto
case-context_of_part = Ver la parte { $number }
case-reported_link = Abrir el mensaje señalado
case-marks = Las palabras marcadas son las que más movieron la puntuación.
case-unread = Sin leer: notas de voz { $voice }, imágenes y vídeos { $images }.
case-what_now = Qué hacer ahora
case-draft_1 = Un primer mensaje, para decirlo con tus palabras
case-draft_2 = Cuando responda
case-drafts_in = Ver los borradores en { $name }
case-choose = Elige…
case-lines = Líneas de crisis
case-their_lines = Líneas de crisis de su país
case-finish = Siguientes pasos
case-verdict_help = Un veredicto cierra el caso y se puede deshacer. Falsa alarma: no había señales reales. No hace falta actuar: las había, pero ya tiene apoyo.
case-hand_over = Traspasar a
case-hand_over_button = Traspasar
case-follow_up = Recordarme el seguimiento en
case-no_follow_up = Sin recordatorio
case-follow_up_at = Seguimiento de { $name }: previsto para el { $time }.
case-follow_up_due = Seguimiento de { $name }: pendiente desde el { $time }.
case-the_team = todo el equipo
case-new = Nuevo
case-new_since = Novedades desde que abriste esta página
case-show_new = Ver las novedades
case-newer = Esta persona tiene un caso más reciente: caso { $case }
case-user = ID
case-program = Un programa conectado
case-to_note = Escribir una nota
case-note_goes_along = Un veredicto o un traspaso también guarda la nota.
case-edited_drafts = Los borradores que editaste
case-note_kept = Tu nota no se ha guardado. Sigue en su recuadro.
case-confidential = Esta persona también es del equipo de moderación. No hables del caso en el chat del equipo, porque puede leerlo.
case-label_transcript = Nota de voz transcrita
case-transcript = Es la transcripción automática de una nota de voz, tras su comentario si lo tiene. Las palabras pueden ser erróneas o de otra persona, así que escucha el original.
case-voice_waiting = Notas de voz pendientes de transcribir: { $count }.
case-voice_too_long = Notas de voz demasiado largas para transcribir: { $count }.
case-voice_no_speech = Notas de voz sin habla clara: { $count }.
case-voice_unreadable = Notas de voz que no se pudieron descargar o reproducir: { $count }.
case-voice_failed = Notas de voz cuya transcripción falló: { $count }.
case-voice_turned_off = Notas de voz pendientes al desactivarse la transcripción: { $count }.
case-label_edited = Editado
case-edited = Este mensaje se editó el { $time }, después de motivar el caso. El texto anterior no se guarda.
case-edited_unknown = Este mensaje se editó el { $time }. No se guardan su texto ni sus puntuaciones anteriores.
case-edited_after_closing = El texto nuevo se escribió después de cerrar el caso, así que no se muestra.
case-original = Antes de la edición, su puntuación era { NUMBER($score, minimumFractionDigits: 2, maximumFractionDigits: 2) }. Señales: { $signs }.
case-set = Fijar
case-usual = Su contacto habitual en el equipo, a quien se avisa primero
case-usual_is = Ahora: { $name }.
case-mute_requester = Silenciar a este miembro
case-mute_reporter = Silenciar a quien avisó por última vez
case-unmute = Dejar de silenciar
case-mute_help = Solo en caso de abuso. Silenciar detiene las peticiones y los avisos de alguien durante { $days } días, y se le dice cuando lo intenta. Sigue recibiendo las líneas de crisis, las señales detectadas siguen avisando, y quien avisó sigue en el anonimato.
case-risk = Riesgo en el tiempo
case-risk_said = Riesgo del { $first } al { $last }; máximo de { NUMBER($highest, minimumFractionDigits: 2, maximumFractionDigits: 2) }
case-risk_key = Un punto por mensaje, grande si fue urgente. La línea discontinua es el umbral de preocupación.
case-by_day = Indicadores por día
case-by_day_key = Mensajes que muestran cada uno, del { $first } al { $last }. Los días punteados no tuvieron mensajes.
case-detectors = Lo que ve cada detector
case-history = Notas e historial
case-note = Una nota para el equipo
case-add_note = Añadir nota
case-note_help = La persona puede pedir una copia de las notas, sin tu nombre.
case-earlier = Casos anteriores
case-no_earlier = Ninguno.

done-claim = Llevas tú el caso.
done-contact = Estás en contacto con esta persona, y el caso sigue abierto.
done-release = El caso ha vuelto al equipo.
done-resolve = El veredicto se ha guardado y el caso está cerrado.
done-resolve_with_note = El veredicto y tu nota se han guardado, y el caso está cerrado.
done-reopen = El veredicto se ha deshecho y llevas tú el caso.
done-note = Tu nota se ha guardado.
done-hand_over = El caso se ha traspasado.
done-hand_over_with_note = Tu nota se ha guardado y el caso se ha traspasado.
done-follow_up = El seguimiento queda previsto.
done-followed_up = El seguimiento ha terminado.
done-saved = Guardado.

short-interest = Interés
short-mood = Ánimo
short-sleep = Sueño
short-energy = Energía
short-appetite = Apetito
short-self_worth = Autoestima
short-concentration = Concentración
short-movement = Movimiento
short-self_harm = Autolesión

detector-crisis = Frases de crisis
detector-phq9 = Los nueve indicadores
detector-keywords = Listas de palabras
detector-longformer = Gravedad de las señales
detector-pgnlc = Parecido con foros de depresión
detector-datd = Señales de depresión o ansiedad
detector-symptoms = Los nueve indicadores, con palabras marcadas
detector-huggingface = Un modelo de Hugging Face

class-minimum = mínima
class-mild = leve
class-moderate = moderada
class-severe = grave

view-read =
    Señales en { $signs } de { $count ->
        [one] { $count } mensaje
       *[other] { $count } mensajes
    }. Puntuación más alta: { NUMBER($score, minimumFractionDigits: 2, maximumFractionDigits: 2) }.
view-read_in_context =
    Señales en { $signs } de { $count ->
        [one] { $count } mensaje
       *[other] { $count } mensajes
    }. Puntuación más alta: { NUMBER($score, minimumFractionDigits: 2, maximumFractionDigits: 2) }, de un mensaje leído junto con otros.
view-reviewed = Puntuación: { NUMBER($score, minimumFractionDigits: 2, maximumFractionDigits: 2) }.
view-assessed = Puntuación del historial en conjunto: { NUMBER($score, minimumFractionDigits: 2, maximumFractionDigits: 2) }.
view-raised = Esto subió el riesgo en { NUMBER($change, minimumFractionDigits: 2, maximumFractionDigits: 2) }.
view-lowered = Esto bajó el riesgo en { NUMBER($change, minimumFractionDigits: 2, maximumFractionDigits: 2) }.
view-no_effect = Esto no cambió el riesgo.
view-no_review = No ha revisado a esta persona.
view-language = Se abstiene: no se ha comprobado que ayude en este idioma.
view-abstained = Se abstiene. { $reason }

event-concern = Las señales se acumularon hasta preocupar.
event-urgent = Un mensaje urgente.
event-shadow = Las señales se acumularon hasta preocupar, en modo de prueba.
event-reported = Un miembro avisó de un mensaje.
event-asked_self = La persona pidió hablar con moderación.
event-asked_other = La persona pidió hablar con moderación sobre alguien más.
event-left = La persona se fue o fue expulsada.
event-mute_requester = { $by } silenció las peticiones y los avisos de la persona.
event-mute_reporter = { $by } silenció a quien avisó por última vez.
event-unmute = { $by } dejó de silenciar.
event-edited = La persona editó uno de los mensajes de este caso.
event-closed_early = El veredicto llegó antes de que nadie recibiera un aviso urgente, así que toca el seguimiento.
event-claimed = { $by } lo asumió.
event-released = { $by } lo soltó.
event-expired = Caducó la asignación de { $text }.
event-handed_over = { $by } lo traspasó a { $text }.
event-reached_out = { $by } lo cerró: contacto hecho.
event-no_action = { $by } lo cerró: no hace falta actuar.
event-false_alarm = { $by } lo cerró: falsa alarma.
event-reopened = { $by } deshizo el veredicto.
event-note = { $by } escribió:
event-follow_up = { $by } planeó un seguimiento.
event-followed_up = { $by } terminó el seguimiento.
event-usual = { $by } eligió a { $text } como contacto habitual.
event-safety_net = Nadie había respondido, así que se le enviaron las líneas de crisis.
event-no_safety_net = No se le pudieron enviar las líneas de crisis.
event-unreachable = No se pudo avisar en privado a { $text }.
event-in_contact = { $by } está en contacto con el miembro y dejó el caso abierto.
event-acknowledged = { $by } confirmó que lo ha visto.
event-contact_lapsed = Cerrado como «Contacto hecho», tras 72 horas sin ninguna acción de { $text }.
event-care_note = { $by } cambió la nota de cuidado.
event-care_note_deleted = { $by } borró la nota de cuidado.

contact-start = En contacto: dejar abierto
contact-acknowledge = Visto, me encargo
contact-offer = Si estás hablando con esta persona, deja el caso abierto. Sus próximos mensajes urgentes te llegarán primero a ti.
contact-help = Mientras { $holder } esté de turno, los mensajes urgentes le llegan primero. Cada uno se escala si nadie confirma que lo ha visto. Tras 72 horas sin ninguna acción suya, el caso se cierra como «Contacto hecho».

care-title = Nota de cuidado
care-edit = Cambiar la nota de cuidado
care-add = Añadir una nota de cuidado
care-changed = Último cambio de { $name }, { $time }.
care-label = ¿Qué debería saber alguien de moderación antes de escribirle?
care-help = Aparece en todos los casos de este miembro y se borra con el último. Puede pedir una copia. Escribe qué le ayuda y qué ha pedido, sin diagnósticos ni nombres de otras personas. Para borrarla, guárdala vacía.
care-save = Guardar la nota de cuidado
care-saved = La nota de cuidado está guardada.
care-deleted = La nota de cuidado está borrada.
care-back = Volver al caso

overview-shadowed = Retenidos en modo de prueba
overview-median_claim = Espera hasta la primera respuesta, mediana
overview-slowest_claim = Espera más larga
overview-of = { $count } de { $size } ({ NUMBER($share, style: "percent") })
overview-opted_in = Miembros que han aceptado: { $count }.
overview-share = Miembros que han aceptado: { $count } de { $size } ({ NUMBER($share, style: "percent") }). No se lee a nadie más.
overview-shadow = Modo de prueba: los avisos de preocupación empiezan el { $date }. Los urgentes se envían como siempre.
overview-threshold = El umbral de preocupación es { $threshold }.
overview-too_few = Para sugerir otro hacen falta { $least } falsas alarmas y { $least } casos reales con veredicto.
overview-suggested =
    Sugerido: { $threshold }. Habría evitado { $spared } de { $wrong ->
        [one] { $wrong } falsa alarma
       *[other] { $wrong } falsas alarmas
    } y conservado { $real ->
        [one] el caso real
       *[other] los { $real } casos reales
    }, aunque habrían llegado más tarde. Quien opera el servicio lo cambia en config.toml.
overview-keep = Mejor dejarlo: uno más alto habría perdido casos reales antes de evitar una falsa alarma.
overview-health = Estado
overview-working = Funciona
overview-failing = Tiene un problema
overview-unknown = Se desconoce
overview-cases = Casos
overview-alerted = Con aviso entregado
overview-undelivered = Sin aviso entregado
overview-unrecorded = Entrega no registrada
overview-unanswered = Sin respuesta
overview-at_least = { $time } o más
overview-no_answer = aún sin respuesta
overview-became_urgent = Pasaron a urgente
overview-waiting_urgent = Casos urgentes que esperan respuesta ahora: { $count }. Espera más larga: { $time }.
overview-waiting_concern = Casos de preocupación que esperan respuesta ahora: { $count }. Espera más larga: { $time }.
overview-none_waiting = Ningún caso espera respuesta ahora.
overview-trend = Casos en el tiempo
overview-trend_said = Gráfico de barras de los casos; la más alta es de { $highest }. La tabla de abajo tiene sus cifras.
overview-trend_key =
    Una barra por { $days ->
        [1] día
        [28] mes
        [29] mes
        [30] mes
        [31] mes
       *[other] semana
    }. Rellena: urgente. Con borde: preocupación.
overview-trend_table = Ver como tabla
overview-load = Carga por persona
overview-answered = Primera respuesta
overview-closed = Cerrados
overview-holding = Lleva ahora
overview-report = Informe mensual
overview-month = Mes
overview-month_so_far = { $month }, en curso
overview-download = Descargar
overview-covers = Qué abarcan las cifras
overview-coverage =
    .day = Un caso cuenta el día en que alcanzó su nivel, en la zona horaria de su comunidad. Una preocupación que pasó a urgente cuenta una vez en cada nivel, con su propia espera.
    .answer = Responder es asumir el caso o darle un veredicto. Un caso sin respuesta cuenta con lo que lleva esperando. La espera más larga incluye también las nuevas crisis y los traspasos.
    .alert = Un aviso cuenta cuando se ha entregado. Eso no demuestra que alguien lo leyera.
    .erased = Los casos caducados, o de miembros borrados, siguen contando dos años, sin ningún vínculo con la persona. Uno borrado antes de tener respuesta queda sin respuesta.
    .own = Un caso sobre alguien del equipo nunca está en sus propias cifras, y sale de las de todo el equipo cuando se borra.
overview-unwell = Una parte del servicio tiene un problema.
overview-details = Detalles técnicos, en inglés

part-source = Fuente: { $name }
part-notifier = Canal de avisos: { $name }
part-detector = Detector: { $name }
part-policy = Criterio: { $name }

account-paired = Tu cuenta de Telegram está vinculada y puedes recibir avisos en privado.
account-unpaired = Vincula tu cuenta de Telegram para recibir avisos en privado y usar sus botones con este nombre.
account-pair = Vincular Telegram
account-code = Envía esto al bot en su chat privado. Sirve una vez.
account-password = Cambiar la contraseña
account-current = Contraseña actual
account-new = Contraseña nueva, de al menos 12 caracteres
account-password_help = Cierra la sesión en tus otros navegadores y anula cualquier enlace o código de vinculación de tu cuenta.
account-no_password = Esta cuenta no tiene contraseña. Pide a administración un enlace para elegirla.
account-wrong = Esa no es tu contraseña actual, así que no ha cambiado nada.
account-changed = Tu contraseña se ha cambiado.

team-people = Personas
team-admin = Administración
team-moderator = Moderación
team-from_chat = Moderación, solo en el chat del equipo
team-all = Todas las comunidades
team-remove = Quitar
team-confirm = Quitar a { $name } ahora
team-remove_help = Al quitar a alguien se cierra su sesión y se liberan sus casos. Sácale también del chat de moderación.
team-invite = Invitar a alguien nuevo
team-role = Rol
team-communities = Comunidades
team-make_link = Crear un enlace
team-link = Dáselo a { $name } en privado. Sirve una vez, durante dos días.
team-no_community = Elige al menos una comunidad.
team-member = Vincular con un miembro
team-member_user = Su propio identificador de usuario allí
team-member_help = Los casos sobre este usuario se le ocultan y no se envían al chat del equipo. Las cuentas de Telegram vinculadas no lo necesitan. Déjalo vacío para quitar el vínculo.
team-bad_user = Elige una comunidad e indica un identificador de hasta 256 caracteres normales.
team-bad_name = Un nombre lleva de 1 a 64 caracteres normales.
team-not_yourself = Tu propia cuenta debe cambiarla otra persona de administración.
team-name_in_use = Ese nombre ya está en uso y no ha cambiado nada. Elige otro, o busca su cuenta abajo para cambiarla o restablecer su contraseña.
team-former = { $name } (de baja, cuenta { $number })
team-removed = Se ha quitado a { $name }.
team-reset = Restablecer la contraseña
team-confirm_reset = Crear un enlace para { $name }
team-reset_help = Quien tenga el enlace podrá elegir la contraseña de esta cuenta. Anula cualquier enlace anterior y no cambia nada más.
team-reset_link = Dáselo a { $name } en privado para que elija otra contraseña. Sirve una vez, durante dos días.
team-change = Cambiar el rol o las comunidades
team-change_title = Cambiar la cuenta de { $name }
team-review = Revisar el cambio
team-confirm_change = Confirmar el cambio
team-cancel = Cancelar
team-no_change = Eso es lo que ya tiene la cuenta.
team-changed = Se ha cambiado la cuenta de { $name }.
team-changed_meanwhile = No ha cambiado nada, porque la cuenta ya no está como la revisaste. Comprueba el cambio otra vez.
team-loses_claims =
    { $count ->
        [one] { $count } caso que lleva vuelve al equipo.
       *[other] { $count } casos que lleva vuelven al equipo.
    }

audit-saw_case = { $by } consultó el caso { $case }: { $whom }.
audit-asked_advice = { $by } preguntó qué hacer en el caso { $case }: { $whom }.
audit-set_care_note = { $by } cambió la nota de cuidado en el caso { $case }: { $whom }.
audit-deleted_care_note = { $by } borró la nota de cuidado en el caso { $case }: { $whom }.
audit-saw_queue = { $by } consultó la cola.
audit-api_saw_case = Un programa con el token de la API consultó el caso { $case }: { $whom }.
audit-api_saw_cases = Un programa con el token de la API consultó la lista de casos.
audit-saw_audit = { $by } consultó este registro.
audit-signed_in = { $by } inició sesión.
audit-set_password = { $by } eligió una contraseña.
audit-paired = { $by } vinculó una cuenta de chat.
audit-appointed = { $by } invitó o cambió a { $whom }.
audit-removed = { $by } quitó a { $whom }.
audit-linked = { $by } cambió qué miembro es { $whom }.
audit-operator = Quien opera el servicio
audit-erased = un miembro borrado
audit-older = Anteriores
audit-invited = { $by } creó la cuenta de { $whom }.
audit-changed = { $by } cambió la cuenta de { $whom }.
audit-unlinked = { $by } quitó el vínculo entre { $whom } y un miembro.
audit-issued_invitation = { $by } creó un enlace de invitación para { $whom }.
audit-issued_reset = { $by } creó un enlace para restablecer la contraseña de { $whom }.
audit-issued_pairing = { $by } creó un código de vinculación para { $whom }.
audit-changed_password = { $by } cambió su contraseña.
audit-wrong_password = Intentos fallidos con la contraseña de { $whom }: { $count }.
audit-wrong_name = Intentos fallidos con un nombre desconocido: { $count }.
audit-set_schedule = { $by } cambió su horario.
audit-set_chain = { $by } cambió una cadena de escalado.
audit-of_member = Quién ha consultado a esta persona
audit-member = Miembro
audit-moderator = Persona del equipo
audit-anyone = Cualquiera
audit-no_member = Un miembro sin entradas
audit-kind_any = Todo
audit-kind_members = Consultas de miembros
audit-kind_lists = Consultas de listas
audit-kind_team = Cuentas y turnos
audit-member_help = La cola y los avisos también muestran el nombre. Esas consultas no se anotan por miembro.
audit-empty = Ninguna entrada coincide.

period-from = Desde
period-to = Hasta
period-range = Del { $first } al { $last }

refusal-bad_date = Eso no es una fecha. Escríbela así: 2027-01-31.
refusal-no_figures = No hay cifras de ese periodo. Se conservan dos años.

report-title = { $community } · { $month }
report-cases = Casos
report-alerted = Con aviso entregado
report-within_quarter = Con respuesta en 15 minutos
report-within_hour = Con respuesta en una hora
report-within_day = Con respuesta en un día
report-unanswered = Sin respuesta
report-reached_out = Veredicto: contacto hecho
report-no_action = Veredicto: no hace falta actuar
report-false_alarm = Veredicto: falsa alarma
report-range = de { $lowest } a { $highest }
report-withheld = ninguno, o muy pocos miembros para mostrarlo
report-scope = Abarca los casos que alcanzaron cada nivel en el mes, tal como están hoy, salvo los casos sobre el equipo de moderación. Los casos son señales automáticas o avisos de otros miembros, nunca un diagnóstico.
report-privacy = El informe no nombra a nadie. Para que no se pueda señalar a nadie, cada cifra es un intervalo y solo se muestra si hay al menos { $least } miembros distintos detrás.
report-unfinished = Este mes no ha terminado. Comparte solo el informe de un mes terminado.

policy-evidence = Indicios acumulados
policy-threshold = Un umbral fijo
policy-historic = Varias puntuaciones altas seguidas

platform-telegram = Telegram
platform-reddit = Reddit
platform-apprise = Correo y otros servicios (Apprise)
platform-webhook = Llamadas a otro programa
platform-terminal = La terminal de la demostración

field-role = Rol
field-communities = Comunidades
field-timezone = Zona horaria
field-shifts = Horas de guardia
field-absences = Días de ausencia
field-chain = Cadena de escalado

change-set = { $field }: { $new }
change-replaced = { $field }: { $old } → { $new }
change-none = nada

day-mon = lun
day-tue = mar
day-wed = mié
day-thu = jue
day-fri = vie
day-sat = sáb
day-sun = dom

rota-mine = Mi horario y mis ausencias
rota-saved = Guardado. Se aplica desde ahora.
rota-you_on = Ahora estás disponible.
rota-you_off = Ahora estás fuera de tus horas de guardia.
rota-you_away = Estás ausente y vuelves el { $date }.
rota-you_away_open = Estás ausente hasta que digas que has vuelto.
rota-away = Me ausento desde ahora
rota-back = He vuelto
rota-not_in_chain = No estás en la cadena de escalado de { $community }.
rota-you_unreachable = Los avisos de { $community } no pueden llegarte en privado. Vincula Telegram en la página de tu cuenta.
rota-configured_hours = Hasta que pongas las tuyas, tus horas de guardia en { $community } son:
rota-set_zone = Guardar la zona horaria
rota-zone_help = Allí son las { $time }. Tus horas de guardia y tus ausencias siguen ese reloj.
rota-no_shifts = No has puesto ninguna, así que una cadena que te incluya puede avisarte a cualquier hora, salvo que tenga un horario para ti.
rota-new_shift = Un turno nuevo empieza cada
rota-start = Inicio
rota-end = Fin
rota-add_shift = Añadir el turno
rota-shift_help = Un turno que acaba antes de su hora de inicio sigue hasta el día siguiente. Para un día entero, pon 00:00 en ambas.
rota-bad_shift = Marca al menos un día e indica un inicio y un fin, como 09:00.
rota-first_day = Primer día
rota-last_day = Último día
rota-add_absence = Añadir los días
rota-absence_help = Mientras estés ausente, la cadena de escalado te salta. Conservas los casos que llevas, así que traspásalos antes.
rota-remove_entry = Quitar: { $name }
rota-every_day = Todos los días
rota-all_day = { $days }, todo el día
rota-shift = { $days }, { $start }–{ $end }
rota-night = { $days }, { $start }–{ $end } del día siguiente
rota-absence_open = desde el { $first }, sin fecha de vuelta
rota-absence = del { $first } al { $last }
rota-week = Cobertura de la semana
rota-times_in = Las horas son de { $zone }.
rota-gaps = Nadie está de guardia durante { $hours } h { $minutes } min de estos siete días.
rota-no_gaps = Hay alguien de guardia durante estos siete días completos.
rota-gap_help = En un hueco, los avisos siguen llegando a los canales del equipo.
rota-clocks_change = Cambio de hora: { $hours } horas
rota-nobody = Nadie
rota-earlier = Semana anterior
rota-later = Semana siguiente
rota-chain_help = Si nadie responde a un aviso, se avisa por este orden a quien esté de guardia.
rota-origin_console = Este orden lo eligió administración.
rota-origin_config = Este orden viene de la configuración del servicio.
rota-origin_schedules = Hasta que administración la cambie, incluye a quienes han puesto horas de guardia.
rota-no_steps = No hay nadie en la cadena, así que cada vez se le recuerda a todo el equipo.
rota-on_duty = De guardia
rota-off_duty = Fuera de horario
rota-is_away = Ausente
rota-unreachable = No puede recibir avisos en privado, así que este paso se salta y no cubre nada. Debe vincular Telegram.
rota-no_account = Nadie del equipo de esta comunidad tiene este nombre, así que este paso se salta.
rota-up = Subir
rota-down = Bajar
rota-remove = Sacar
rota-new_step = Añadir al final
rota-add = Añadir
rota-chat_only = { $name } (solo en el chat del equipo)
rota-use_config = Volver a la cadena de la configuración
rota-use_schedules = Volver a quienes tienen horas de guardia
