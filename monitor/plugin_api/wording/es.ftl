### Model-written, and not checked by a clinician.

safety_net =
    Me pediste que te enviara esto si algo que escribieras pareciera preocupante y nadie de moderación hubiera respondido. Soy un bot y puedo haberme equivocado. Si lo estás pasando mal, mereces hablar con alguien:

    { $lines }

    Si corres peligro inmediato, llama al número de emergencias de tu zona.
request_waiting =
    Nadie de moderación ha respondido aún a tu petición. Lo siento. No es por ti: puede que estén durmiendo o ausentes, y voy a seguir avisándoles. No tienes que esperarles para hablar con alguien:

    { $lines }

    Si corres peligro inmediato, llama al número de emergencias de tu zona.
request_claimed = Alguien de moderación ha visto tu petición y se ha hecho cargo. Te escribirá desde su propia cuenta, así que mira si te llega un chat nuevo.
request_closed =
    Moderación ha cerrado tu petición. Si nadie ha contactado contigo, o aún quieres hablar, puedes pedirlo otra vez o escribir directamente a alguien del equipo. También tienes estas líneas:

    { $lines }
withheld = También eres del equipo de moderación, así que esta copia omite los casos que pueda haber sobre ti. Quien opera el servicio puede darte una copia completa.

heading-urgent = URGENTE: caso { $case }
heading-again = URGENTE de nuevo: caso { $case }
heading-request = URGENTE: caso { $case }, un miembro pide hablar
heading-concern = Preocupación: caso { $case }
heading-none = Caso { $case }
heading-discreet = Hay algo pendiente en la consola
heading-digest = Preocupaciones pendientes hoy: { $count }

label-member = Miembro: "{ $name }"
label-community = Comunidad: "{ $name }"

request-detected_urgent = Por favor, léelo y escríbele en privado ahora. Es una señal automática, no un diagnóstico.
request-detected_concern = Las señales se han acumulado en varios mensajes. Pregúntale en privado cómo está cuando puedas. No es un diagnóstico.
request-reported_urgent = Por favor, léelo y escríbele en privado ahora. Viene del aviso de otro miembro.
request-reported_concern = Por favor, léelo y pregúntale en privado cómo está cuando puedas. Viene del aviso de otro miembro.
request-asked = Por favor, asúmelo y escríbele en privado ahora. Está esperando, y se le avisa cuando alguien lo asume.

reason-discreet = Por favor, mira ahora la cola de la consola.
reason-edited = Un mensaje se editó después de motivar este caso. Las señales son las de antes de la edición.
reason-outdated = Este caso ha cambiado desde este aviso. Por favor, abre el caso o usa su aviso más reciente.
reason-reported = A un miembro le preocupa este mensaje.
reason-asked_self = Ha pedido que alguien de moderación le escriba.
reason-asked_other = Le preocupa otra persona, y ha pedido que alguien de moderación le escriba.
reason-left = Ha salido de la comunidad o se le ha expulsado. El caso se borra al cerrarlo, y como muy tarde el { $time }.
reason-unclaimed = Nadie ha respondido todavía.
reason-expired = Su asignación ha caducado y vuelve a necesitar a alguien.
reason-handed_over = Se ha traspasado y falta que alguien lo asuma.
reason-follow_up = Toca hacer el seguimiento.

context-joined =
    { $count ->
        [one] Se ha leído { $count } mensaje.
       *[other] Se han leído juntos { $count } mensajes seguidos.
    }
context-reply = El mensaje es una respuesta, que se ha leído con la pregunta de otro miembro.

history-cases =
    { $count ->
        [one] Ha tenido { $count } caso anterior.
       *[other] Ha tenido { $count } casos anteriores.
    }
history-contact = Última persona que le habló: { $name } ({ $date }).
history-care_note = Lee antes su nota de cuidado en la consola.

operator-failing = El monitor no está funcionando bien. Puede perder mensajes o alertas, así que lean la comunidad por su cuenta y pidan a quien lo opera que pruebe `monitor doctor`. Lo que falla: { $parts }.
operator-mended = El monitor vuelve a funcionar.

verdict-reached_out = Contacto hecho
verdict-no_action = No hace falta actuar
verdict-false_alarm = Falsa alarma

refusal-not_allowed = No eres del equipo de moderación de esta comunidad.
refusal-no_such_case = Ese caso no existe o se ha borrado.
refusal-no_such_moderator = Esa persona no es del equipo de esta comunidad.
refusal-held_by = Este caso lo lleva { $holder }.
refusal-already_resolved = Este caso está cerrado. Deshaz antes su veredicto.
refusal-newer_case = Esta persona tiene un caso más reciente, así que este sigue cerrado.
refusal-stale_news = No ha cambiado nada: este caso tiene un mensaje urgente o un aviso que quizá no has visto. Léelo primero.
refusal-stale_holder = No ha cambiado nada: este caso ha pasado a { $holder } desde que lo viste.
refusal-no_verdict = Elige un veredicto.
refusal-cannot_mute = No ha cambiado nada: ya estaba hecho, o ya no se sabe quién lo envió.
refusal-bad_note = Una nota lleva de 1 a 5000 caracteres.
refusal-stale_care_note = No se ha guardado nada: alguien ha cambiado la nota de cuidado desde que la abriste. Lee la suya y vuelve a guardar.
refusal-bad_code = Ese código es incorrecto, ya se usó o ha caducado. Pide otro.
refusal-bad_absence = Una ausencia acaba hoy o más tarde, no antes de empezar, y en menos de dos años.
refusal-too_many_entries = Puedes tener hasta 50 turnos y 50 ausencias. Quita antes alguno.

indicator-general = no destaca ningún indicador
indicator-crisis = ideas de suicidio o autolesión
indicator-self_harm = ideas de suicidio o autolesión
indicator-interest = pérdida de interés
indicator-mood = ánimo bajo
indicator-sleep = problemas de sueño
indicator-energy = falta de energía
indicator-appetite = cambios de apetito
indicator-self_worth = baja autoestima
indicator-concentration = dificultad para concentrarse
indicator-movement = lentitud o inquietud
indicator-crisis_term = un término de crisis de la lista
indicator-depression_or_anxiety = señales de depresión o ansiedad
indicator-depression_term = un término de depresión de la lista
indicator-reported = aviso de un miembro
indicator-requested = ha pedido hablar

## What a moderator should do. Each attribute is one item of a list.

steps-urgent =
    .item1 = Lee el mensaje donde se escribió. Un aviso puede ser erróneo; si dudas, escribe igualmente.
    .item2 = Escríbele en privado, ahora. Pregunta con claridad si está pensando en suicidarse. Preguntar no le da la idea.
    .item3 = Escucha más de lo que aconsejas. No discutas, no hables de métodos ni prometas guardar el secreto.
    .item4 = Ofrécele las líneas de crisis y pregunta quién podría acompañarle.
    .item5 = No cargues con esto a solas: cuéntaselo a alguien del equipo y planea volver a escribirle mañana.
steps-concern =
    .item1 = Lee los mensajes donde se escribieron. Un aviso puede ser erróneo.
    .item2 = Escríbele en privado cuando tengas tiempo para hablar. Di lo que has notado, sin poner etiquetas.
    .item3 = Escucha y pregunta qué le ayudaría. No eres su terapeuta: un profesional puede hacer más.
    .item4 = Si suena sin esperanza, pregunta con claridad si piensa en suicidarse y ofrécele las líneas de crisis.
    .item5 = Planea volver a escribirle en unos días.
steps-asked_self =
    .item1 = Escríbele en privado, ahora. Lo ha pedido, y aún no sabes por qué.
    .item2 = Pregunta qué le pasa, y escucha más de lo que aconsejas. No prometas guardar el secreto.
    .item3 = Si suena sin esperanza, pregunta con claridad si piensa en suicidarse y ofrécele las líneas de crisis.
    .item4 = No cargues con esto a solas: cuéntaselo a alguien del equipo y planea volver a escribirle mañana.
steps-asked_other =
    .item1 = Escríbele en privado, ahora. Le preocupa otra persona, de la que no se guarda nada.
    .item2 = Pregunta qué vio y cuándo, y si alguien puede localizar a esa persona. No pongas el nombre de esa persona en las notas.
    .item3 = Acuerda quién contactará con esa persona, y ofrece las líneas de crisis, que también orientan a quien quiere ayudar.
    .item4 = Pregúntale cómo lo está llevando, y cuéntaselo a alguien del equipo.

## One of these comes before the last step of an urgent case. Each must agree with what the member
## was told: notice-told and asking-self now, and under the first terms that nothing is passed on.

steps-danger = Si una vida parece correr peligro ahora, insiste en que llame a emergencias. Puedes pedir ayuda tú si sabes adónde enviarla. Díselo antes si puedes.
steps-danger_first_terms = Si una vida parece correr peligro ahora, insiste en que llame a emergencias. Aceptó unas condiciones anteriores, por las que nada de esta herramienta se pasa a emergencias. Si pides ayuda tú, usa solo lo que escribió en la comunidad o lo que te haya contado.

## Se muestra tras los pasos de cada caso.

steps-special =
    .item1 = Si no responde: el silencio no te dice si está a salvo, y puede que tu mensaje no le haya llegado. Envía un mensaje más, breve y amable, con las líneas de crisis, y di cuándo volverás a escribir. No le satures, no lo comentes en público ni intentes averiguar quién es. Avisa a otra persona de moderación, anota lo que has intentado y planifica un seguimiento. No puedes obligar a nadie a responder, y no es un fallo tuyo.
    .item2 = Si parece menor de edad: ayuda primero, sin rechazarle ni pedirle que demuestre su edad. Cuenta con otra persona de moderación, habla solo por texto en esta plataforma y nunca pidas fotos ni quedar. No prometas guardar el secreto. Ayúdale a elegir a una persona adulta de confianza a quien contárselo, que no tiene por qué ser su madre o su padre, y ofrécele una línea para jóvenes de findahelpline.com. Si menciona maltrato o abuso, consulta a una línea de protección de la infancia. Esta herramienta es para personas de { $age } años o más: si tiene menos, explícaselo cuando ya tenga apoyo y pídele que se dé de baja, o pide a quien gestiona el servicio que borre sus datos.

drafts-urgent =
    .item1 = Hola, soy del equipo de moderación. He leído lo que escribiste y me preocupas. No has hecho nada malo. ¿Estás pensando en suicidarte o en hacerte daño? Sea cual sea la respuesta, me gustaría escucharte.
    .item2 =
        No soy profesional, y quiero que tengas a alguien con formación para esto. ¿Contactarías ahora con una de estas líneas?

        { $lines }

        ¿Hay alguien que pueda estar contigo?
drafts-concern =
    .item1 = Hola, soy del equipo de moderación. Por algunos de tus mensajes parece que últimamente lo estás pasando mal, y quería preguntarte cómo estás. No has hecho nada malo y no tienes por qué responder.
    .item2 =
        Gracias por contármelo. ¿Has podido hablar con un médico o con alguien de confianza? Si en algún momento sientes que no puedes más, tienes estas líneas:

        { $lines }

drafts-asked_self =
    .item1 = Hola, soy del equipo de moderación. Has pedido hablar con alguien del equipo, y me alegro de que lo hayas hecho. No he visto nada de lo que escribiste al bot. ¿Qué te pasa?
    .item2 =
        Gracias por contármelo. No soy profesional, así que si sientes que no puedes más, también tienes estas líneas:

        { $lines }
drafts-asked_other =
    .item1 = Hola, soy del equipo de moderación. Has pedido hablar porque te preocupa alguien. Gracias por hacerlo. No he visto nada de lo que escribiste al bot. ¿Qué ha pasado?
    .item2 =
        Si crees que corre peligro ahora mismo, llama a emergencias, por favor. En estas líneas también pueden orientarte:

        { $lines }

        ¿Y tú cómo lo estás llevando?

## Before a member's request to talk is passed on.

asking-self = ¿Pido al equipo de moderación de { $place } que te escriba? Verá tu nombre y que lo has pedido, pero nada de lo que me has escrito. No hace falta que aceptes nada más ni que des un motivo.
asking-other = ¿Pido al equipo de moderación de { $place } que te escriba, para que se lo cuentes tú? Verá tu nombre y que te preocupa alguien. No le paso nada de lo que me has escrito ni guardo nada sobre esa persona.
asking-kept = Si una vida parece correr peligro, alguien de moderación puede pedir ayuda. Tu nombre y las notas de moderación se guardan { $time } tras cerrarse la petición. Puedes borrarlos cuando quieras, y si te vas se borran en { $leaving } como mucho.
asking-no_hours = El equipo es voluntario y no tiene horario fijo, así que la respuesta puede tardar minutos o muchas horas.
asking-always = Suele haber alguien de moderación a cualquier hora, pero el equipo es voluntario y no puedo prometerte cuánto tardará.
asking-around = El equipo suele estar a esta hora, hasta las { $end } ({ $zone }). Es voluntario, así que no puedo prometerte cuánto tardará.
asking-away = Aviso al equipo a cualquier hora, pero ahora no suele estar. La respuesta puede tardar alrededor de { $wait }, hasta que vuelva a las { $start } ({ $zone }).

## Parts of a crisis line. The names, numbers and hours are in crisis_lines.toml.

crisis_line-free = gratis
crisis_line-always = { $line }, a cualquier hora
crisis_line-always_with_emergency = { $line }, a cualquier hora. En una emergencia: { $emergency }
crisis_line-limited = { $line }, solo { $hours }. En una emergencia, a cualquier hora: { $emergency }
crisis_line-unlisted = busca una línea en findahelpline.com, o llama a tu número local de emergencias
crisis_line-elsewhere = Otros países: findahelpline.com

duration-days =
    { $count ->
        [one] { $count } día
       *[other] { $count } días
    }
duration-hours =
    { $count ->
        [one] { $count } hora
       *[other] { $count } horas
    }
duration-minutes =
    { $count ->
        [one] { $count } minuto
       *[other] { $count } minutos
    }

## The consent notice. notice.py puts these sentences together with the platform's own.

notice-title = Nos cuidamos en { $place }
notice-purpose = Si tú quieres, una herramienta automática lee lo que escribes en { $place } en busca de señales de depresión o de ideas de suicidio o autolesión, para que alguien de moderación pueda preguntarte cómo estás. Si no aceptas, nada de lo que escribes en { $place } se guarda ni se analiza.
notice-kept_label = Qué se guarda, cifrado:
notice-kept = { $identity } hasta que te des de baja, el texto de tus mensajes durante { $text_time } y sus puntuaciones durante { $score_time }. Un mensaje que motiva un aviso se guarda hasta que moderación lo haya atendido, y cualquier mensaje hasta que se haya analizado.
notice-kept_briefly = { $identity } hasta que te des de baja, el texto de tus mensajes durante { $text_time } y sus puntuaciones durante { $score_time }. Un mensaje que motiva un aviso puede guardarse más tiempo, pero nunca más de { $limit }.
notice-kept_until_limit = { $identity } hasta que te des de baja, y cada mensaje tuyo con sus puntuaciones durante { $limit }.
notice-kept_alerts = Un aviso, con el tipo de señales y las notas de moderación, se guarda { $time } después de ser atendido, o hasta 90 días más si queda un seguimiento pendiente.
notice-read_label = Cómo se lee:
notice-read = los mensajes que escribes seguidos también se leen juntos. Una respuesta breve se lee con el mensaje al que contesta, si ambas personas han aceptado, así que el tuyo puede leerse junto a la respuesta de otra persona. Nunca se copia en un aviso sobre ella.
notice-told_label = A quién se avisa:
notice-told = al equipo de moderación, y solo si hay un aviso. Entonces ve tu nombre, el tipo de señales, tus puntuaciones en el tiempo y los mensajes que lo motivan. Quien opera esta herramienta puede acceder a lo guardado. Nada se publica en la comunidad ni se usa para entrenar modelos. La herramienta nunca llama a emergencias, pero alguien de moderación puede pedir ayuda si una vida parece correr peligro.
notice-limits_label = Qué no puede hacer:
notice-limits = no busca señales de maltrato o abuso, trastornos alimentarios ni peligro para otras personas. Se equivoca y no da diagnósticos. No lee notas de voz ni imágenes; una nota de voz solo se transcribe si das un consentimiento aparte.
notice-hours = El equipo suele estar de { $start } a { $end } ({ $zone }).
notice-no_hours = El equipo es voluntario y puede que no haya nadie despierto.
notice-help = Si necesitas ayuda ahora, no esperes:
notice-age =
    Debes tener { $age ->
        [one] { $age } año
       *[other] { $age } años
    } o más.
notice-safety_net_label = La red de seguridad:
notice-safety_net = si la añades, el bot te envía las líneas de crisis cuando un aviso urgente sobre ti lleva { $time } sin respuesta.
notice-erasure_label = Si te das de baja o te vas:
notice-erasure = darte de baja siempre borra tus datos al momento.
notice-leaving_when = Si sales de { $place } o te expulsan
notice-leaving = { $when }, lo que ya habías escrito aún se lee, y un aviso urgente abierto se mantiene hasta que moderación lo atienda, { $time } como mucho. Después se borran tus datos.
notice-ledger = Durante { $time } tras un borrado se guardan fuera de la base de datos una huella codificada y la fecha, sin tu nombre ni tus palabras, para que restaurar una copia de seguridad no recupere tus datos.
notice-statistics = De cada aviso se guardan dos años, aun tras un borrado, estadísticas anónimas (como el día, el nivel y el resultado) sin vínculo contigo.
notice-version = Condiciones, versión { $number }.
notice-changed = Las condiciones han cambiado. Ahora dicen qué no se busca, que se guardan estadísticas anónimas y que alguien de moderación puede pedir ayuda si una vida parece correr peligro. Además, un aviso urgente se mantiene un tiempo si te vas. Mientras no aceptes, conservas tus condiciones anteriores, con las que irte lo borra todo al momento.
notice-identity = tu nombre y tu id de usuario

## For each kind in problems.py: what it means, and what to do. Any moderator may read these,
## so they must not say whom a case is about.

problem-no_notifier = Hay un caso urgente en una comunidad sin notificador, así que no se ha avisado a nadie. Abre ahora la cola de la consola. Quien opera el servicio debe revisar cómo se escribe la comunidad y darle un notificador, o activar console_only si el equipo vigila la consola.
problem-not_started = Una fuente o un notificador no pudo iniciarse, así que sus mensajes o avisos no llegan. Quien opera el servicio debe corregir la causa que indica el registro y reiniciarlo.
problem-not_connected = El servicio no puede conectarse a una plataforma, así que los mensajes o los avisos se retrasan. Sigue intentándolo. Si continúa, quien lo opera debe revisar la red y el token.
problem-task_failed = Una parte del servicio se detuvo y se está reiniciando, así que los mensajes o los avisos pueden retrasarse. Si continúa, lean la comunidad por su cuenta y pidan a quien lo opera que revise el registro.
problem-source_stalled = Una plataforma ha dejado de responder, así que no se leen los mensajes nuevos. Lean la comunidad por su cuenta y pidan a quien opera el servicio que revise la red y el webhook, si lo hay.
problem-chat_unreadable = El bot no puede leer una comunidad, así que no se revisa nada de lo que se escribe allí. Dale permisos de administración o moderación en ella.
problem-messages_missed = No se pudieron obtener algunos mensajes o modmails, así que pueden haberse pasado por alto señales o una baja. Léanlos por su cuenta; el resumen de la consola indica cuáles.
problem-missing_rights = Al bot le falta un permiso en una comunidad o en un chat de moderación, así que puede no ver algunos mensajes, solicitudes de entrada o salidas, o no poder publicar. El resumen de la consola indica qué permiso darle.
problem-database_unavailable = La base de datos no responde, así que no se revisan mensajes ni se envían avisos. Lean la comunidad por su cuenta y pidan a quien opera el servicio que la revise.
problem-database_unwritable = No se pueden guardar los mensajes nuevos, así que no se revisan. Lean la comunidad por su cuenta y pidan a quien opera el servicio que compruebe el espacio libre en disco.
problem-backlog = Los mensajes esperan demasiado para ser revisados, así que los avisos llegan tarde. Lean la comunidad por su cuenta y pidan a quien opera el servicio que revise la carga de la máquina.
problem-scoring_failed = Un detector o la política falló con algunos mensajes, así que pueden haberse pasado por alto señales. Se vuelve a intentar. Si continúa, quien opera el servicio debe ejecutar monitor doctor.
problem-scoring_suspended = Un detector o la política no se puede cargar o falla una y otra vez, así que pueden pasarse por alto señales. Pasados diez minutos, se vuelve a intentar cuando haga falta. Quien opera el servicio debe ejecutar monitor doctor.
problem-transcription_failed = Las notas de voz no se están transcribiendo a tiempo, así que pueden pasarse por alto señales. Los mensajes escritos se siguen leyendo. Escuchen las notas de voz por su cuenta y pidan a quien opera el servicio que ejecute monitor doctor.
problem-marking_failed = Un detector no pudo marcar las palabras importantes de un mensaje. No afecta a los avisos. Si continúa, quien opera el servicio debe revisar el registro.
problem-cluster_lost = El clúster no respondió, así que esta máquina leyó sola los últimos mensajes, lo cual es más lento. Quien opera el servicio debe revisar el clúster de Ray.
problem-no_recipient = Un aviso no ha llegado a nadie de moderación. Todo el equipo debe abrir ahora la cola de la consola, y al menos dos personas deben vincular un destino privado.
problem-routing_failed = Un notificador no pudo indicar adónde debe ir un aviso, así que puede que alguien no lo reciba. Vigila la cola de la consola y pide a quien opera el servicio que revise el registro.
problem-delivery_failed = Un aviso aún no se ha entregado, y se vuelve a intentar. Vigila la cola de la consola. Si continúa, quien opera el servicio debe ejecutar monitor doctor.
problem-notifier_removed = Hay avisos pendientes para un notificador que ya no está configurado. Mira la cola de la consola y pide a quien opera el servicio que lo restablezca hasta que se envíen.
problem-destination_unreachable = El bot no puede acceder a un chat de moderación, así que los avisos no llegan allí. Añádelo a ese chat con permisos de administración y, mientras tanto, vigila la cola de la consola.
problem-partly_delivered = El último aviso solo llegó a algunas de sus direcciones. Quien opera el servicio debe revisar la que falló; esto desaparece cuando un aviso llega a todas.
problem-update_failed = No se pudo actualizar un aviso ya enviado, así que puede mostrar un estado antiguo o un nombre que ya no debería estar. Se vuelve a intentar. Mientras tanto, guíate por la consola.
problem-chain_step_unreachable = Ningún notificador puede contactar con una persona de la cadena de escalado, así que se omite su paso. Invítala, y vincula su cuenta o añade su dirección.
problem-plugin_broken = No se pudo cargar un complemento instalado, y se ha omitido. Quien opera el servicio debe reinstalarlo o quitarlo, y reiniciar.
problem-retention_failed = No se pudieron borrar los datos antiguos, así que se guardan más tiempo del indicado a los miembros. Se vuelve a intentar cada minuto. Quien opera el servicio debe revisar la base de datos.
problem-warning_failed = No se pudo enviar por un notificador una advertencia sobre el servicio. Se vuelve a intentar. Avisa tú a quien lo opera.
problem-heartbeat_failed = El servicio externo que vigila a este no respondió, así que puede dar una falsa alarma o no detectar una caída real. Quien opera el servicio debe revisar MONITOR_HEARTBEAT_URL.
problem-reported = Un complemento ha informado de un problema que puede afectar a los mensajes o los avisos. Quien opera el servicio puede ver la causa en el registro o en el resumen de la consola.
