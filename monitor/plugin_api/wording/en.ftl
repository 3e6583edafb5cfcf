### Model-written, and not checked by a clinician.

safety_net =
    You asked me to send you this if something you wrote seemed worrying and no moderator had answered. I am a bot and may have got it wrong. If things are hard right now, you deserve to talk to someone:

    { $lines }

    If you are in immediate danger, call your local emergency number.
request_waiting =
    No moderator has answered your request yet. I am sorry. That is not about you: they may be asleep or away, and I will keep calling them. You do not have to wait for them to talk to someone:

    { $lines }

    If you are in immediate danger, call your local emergency number.
request_claimed = A moderator has seen your request and has taken it on. They will write from their own account, so look out for a new chat.
request_closed =
    The moderators have closed your request. If nobody reached you, or you still want to talk, you can ask again or write to one of them directly. You can also contact:

    { $lines }
withheld = You are also a moderator, so this copy leaves out any cases about you. Whoever runs the service can give you a complete copy.

heading-urgent = URGENT: case { $case }
heading-again = URGENT again: case { $case }
heading-request = URGENT: case { $case }, a member asks to talk
heading-concern = Concern: case { $case }
heading-none = Case { $case }
heading-discreet = Something waits in the console
heading-digest = Concerns waiting today: { $count }

label-member = Member: "{ $name }"
label-community = Community: "{ $name }"

request-detected_urgent = Please read it and write to them privately now. This is an automated sign, not a diagnosis.
request-detected_concern = Signs have built up over several messages. Please check in privately when you can. This is not a diagnosis.
request-reported_urgent = Please read it and write to them privately now. This comes from another member's report.
request-reported_concern = Please read it, and check in privately when you can. This comes from another member's report.
request-asked = Please claim it and write to them privately now. They are waiting, and are told when it is claimed.

reason-discreet = Please look at the console's queue now.
reason-edited = A message was edited after it raised this case. The signs are those from before the edit.
reason-outdated = This case has changed since this alert. Please open the case, or use its newest alert.
reason-reported = A member is worried by this message.
reason-asked_self = They have asked for a moderator to write to them.
reason-asked_other = They are worried about someone else, and have asked for a moderator to write to them.
reason-left = They have left the community or were removed. The case is erased when it is closed, and at { $time } at the latest.
reason-unclaimed = Nobody has answered yet.
reason-expired = Its claim has lapsed, so it needs someone again.
reason-handed_over = It has been handed over, and waits to be claimed.
reason-follow_up = It is time to follow up.

context-joined =
    { $count ->
        [one] { $count } message was read.
       *[other] { $count } messages in a row were read together.
    }
context-reply = The message is an answer, which was read with another member's question.

history-cases =
    { $count ->
        [one] They have had { $count } earlier case.
       *[other] They have had { $count } earlier cases.
    }
history-contact = Last to speak to them: { $name } ({ $date }).
history-care_note = Read their care note in the console first.

operator-failing = The monitor is not working as it should. It may miss messages or alerts, so please read your community yourselves, and have whoever runs it try `monitor doctor`. What fails: { $parts }.
operator-mended = The monitor is working again.

verdict-reached_out = Reached out
verdict-no_action = No action needed
verdict-false_alarm = False alarm

refusal-not_allowed = You are not a moderator of this community.
refusal-no_such_case = There is no such case, or it has been erased.
refusal-no_such_moderator = That moderator is not on this community's team.
refusal-held_by = { $holder } has this case.
refusal-already_resolved = This case is closed. Undo its verdict first.
refusal-newer_case = This member has a newer case, so this one stays closed.
refusal-stale_news = Nothing was changed: this case has an urgent message or an alert that you may not have seen. Read it first.
refusal-stale_holder = Nothing was changed: { $holder } has taken this case since you last looked.
refusal-no_verdict = Choose a verdict.
refusal-cannot_mute = Nothing was changed: that has been done already, or the sender is no longer known.
refusal-bad_note = A note takes 1 to 5,000 characters.
refusal-stale_care_note = Nothing was saved: someone has changed the care note since you opened it. Read theirs, and save again.
refusal-bad_code = That code is wrong, used or too old. Ask for a new one.
refusal-bad_absence = An absence ends today or later, not before it starts, and within two years.
refusal-too_many_entries = You can have up to 50 shifts and 50 absences. Remove one first.

indicator-general = no single indicator stands out
indicator-crisis = thoughts of suicide or self-harm
indicator-self_harm = thoughts of suicide or self-harm
indicator-interest = loss of interest
indicator-mood = low mood
indicator-sleep = sleep trouble
indicator-energy = low energy
indicator-appetite = appetite change
indicator-self_worth = low self-worth
indicator-concentration = trouble concentrating
indicator-movement = slowed or restless
indicator-crisis_term = a crisis term from the word list
indicator-depression_or_anxiety = signs of depression or anxiety
indicator-depression_term = a depression term from the word list
indicator-reported = reported by a member
indicator-requested = asked to talk

## What a moderator should do. Each attribute is one item of a list.

steps-urgent =
    .item1 = Read the message where it was written. An alert can be wrong; if you are unsure, write anyway.
    .item2 = Write to them privately, now. Ask plainly whether they are thinking of suicide. Asking does not put the idea there.
    .item3 = Listen more than you advise. Do not argue, discuss methods or promise secrecy.
    .item4 = Offer the crisis lines, and ask who could be with them.
    .item5 = Do not carry this alone: tell another moderator, and plan to check in tomorrow.
steps-concern =
    .item1 = Read the messages where they were written. An alert can be wrong.
    .item2 = Write to them privately when you have time to talk. Say what you noticed, and use no labels.
    .item3 = Listen, and ask what would help. You are not their therapist: a doctor or counsellor can do more.
    .item4 = If they sound hopeless, ask plainly whether they are thinking of suicide, and offer the crisis lines.
    .item5 = Plan to check in again in a few days.
steps-asked_self =
    .item1 = Write to them privately, now. They asked for this, and you know nothing yet about why.
    .item2 = Ask what is going on, and listen more than you advise. Do not promise secrecy.
    .item3 = If they sound hopeless, ask plainly whether they are thinking of suicide, and offer the crisis lines.
    .item4 = Do not carry this alone: tell another moderator, and plan to check in tomorrow.
steps-asked_other =
    .item1 = Write to them privately, now. They are worried about someone else, about whom nothing is stored.
    .item2 = Ask what they saw and when, and whether anyone can reach that person. Keep that person's name out of the notes.
    .item3 = Agree who will contact that person, and offer the crisis lines, which also advise worried friends.
    .item4 = Ask how they are coping themselves, and tell another moderator.

## One of these comes before the last step of an urgent case. Each must agree with what the member
## was told: notice-told and asking-self now, and under the first terms that nothing is passed on.

steps-danger = If a life seems to be in danger now, urge them to call their emergency number. You may call for help yourself if you know where to send it. Tell them first if you can.
steps-danger_first_terms = If a life seems to be in danger now, urge them to call their emergency number. They agreed to earlier terms, under which nothing from this tool goes to emergency services. If you call for help yourself, use only what they wrote in the community or told you.

## Shown after the steps of every case.

steps-special =
    .item1 = If they do not answer: silence does not tell you whether they are safe, and your message may not have reached them. Send one more short, kind message with the crisis lines, and say when you will write again. Do not flood them, discuss it in public or try to find out who they are. Tell another moderator, write down what you tried, and plan a follow-up. You cannot make someone answer, and it is not your failure.
    .item2 = If they seem to be a minor: help first, and do not turn them away or ask for proof of age. Bring in a second moderator, keep to text on this platform, and never ask for photos or to meet. Do not promise secrecy. Help them choose a safe adult to tell, who need not be a parent, and offer a line for young people from findahelpline.com. If they mention abuse, ask a child protection line what to do. This tool is for people aged { $age } or over: if they are younger, explain that once they have support, and ask them to opt out, or have the operator erase their data.

drafts-urgent =
    .item1 = Hi, I'm one of the moderators. I read what you wrote and I'm worried about you. You're not in any trouble. Are you thinking about suicide, or about hurting yourself? Whatever the answer is, I'd like to listen.
    .item2 =
        I'm a volunteer and not a counsellor, and I want you to have someone who is trained for this. Would you contact one of these now?

        { $lines }

        Is there anyone who could be with you?
drafts-concern =
    .item1 = Hi, I'm one of the moderators. From some of your messages it sounds as if things have been hard lately, and I wanted to ask how you are. You're not in any trouble, and you don't have to answer.
    .item2 =
        Thank you for telling me. Have you been able to talk to a doctor, or to someone you trust? If it ever feels like too much, you can contact one of these:

        { $lines }

drafts-asked_self =
    .item1 = Hi, I'm one of the moderators. You asked to talk to one of us, and I'm glad that you did. I haven't seen anything that you wrote to the bot. What's going on?
    .item2 =
        Thank you for telling me. I'm a volunteer and not a counsellor, so if it feels like too much, you can also contact one of these:

        { $lines }
drafts-asked_other =
    .item1 = Hi, I'm one of the moderators. You asked to talk because you're worried about someone. Thank you for that. I haven't seen anything that you wrote to the bot. What has happened?
    .item2 =
        If you think that they are in danger right now, please call the emergency number. These lines can also advise you:

        { $lines }

        And how are you doing with all this?

## Before a member's request to talk is passed on.

asking-self = Shall I ask the moderators of { $place } to write to you? They will see your name and that you asked, but nothing that you wrote to me. You do not need to opt in or give a reason.
asking-other = Shall I ask the moderators of { $place } to write to you, so that you can tell them yourself? They will see your name and that you are worried about someone. I pass on nothing that you wrote to me, and keep nothing about that person.
asking-kept = If a life seems to be in danger, a moderator may call for help. Your name and the moderators' notes are kept for { $time } after the request is closed. You can erase them at any time, and they are erased within { $leaving } if you leave.
asking-no_hours = The moderators are volunteers without fixed hours, so an answer may take minutes or many hours.
asking-always = A moderator is usually around at any hour, but they are volunteers, so I cannot promise how soon one will answer.
asking-around = The moderators are usually around now, until { $end } ({ $zone }). They are volunteers, so I cannot promise how soon one will answer.
asking-away = I alert the moderators at any hour, but they are usually away now. An answer may not come for about { $wait }, when they are back at { $start } ({ $zone }).

## Parts of a crisis line. The names, numbers and hours are in crisis_lines.toml.

crisis_line-free = free
crisis_line-always = { $line }, at any hour
crisis_line-always_with_emergency = { $line }, at any hour. In an emergency: { $emergency }
crisis_line-limited = { $line }, only { $hours }. In an emergency, at any hour: { $emergency }
crisis_line-unlisted = find a line at findahelpline.com, or call your local emergency number
crisis_line-elsewhere = Other countries: findahelpline.com

duration-days =
    { $count ->
        [one] { $count } day
       *[other] { $count } days
    }
duration-hours =
    { $count ->
        [one] { $count } hour
       *[other] { $count } hours
    }
duration-minutes =
    { $count ->
        [one] { $count } minute
       *[other] { $count } minutes
    }

## The consent notice. notice.py puts these sentences together with the platform's own.

notice-title = Looking out for each other in { $place }
notice-purpose = If you choose to, an automated tool reads what you write in { $place } for signs of depression or of thoughts of suicide or self-harm, so that a moderator can check on you. Unless you opt in, nothing that you write in { $place } is stored or scored.
notice-kept_label = What is kept, encrypted:
notice-kept = { $identity } until you opt out, the text of your messages for { $text_time }, and their scores for { $score_time }. A message behind an alert is kept until a moderator has dealt with it, and any message until it has been scored.
notice-kept_briefly = { $identity } until you opt out, the text of your messages for { $text_time }, and their scores for { $score_time }. A message behind an alert may be kept for longer, but never for more than { $limit }.
notice-kept_until_limit = { $identity } until you opt out, and each of your messages with its scores for { $limit }.
notice-kept_alerts = An alert, with the kind of signs and the moderators' notes, is kept for { $time } after a moderator has dealt with it, or up to 90 days longer if they still plan to follow up.
notice-read_label = How it is read:
notice-read = messages that you write in a row are also read together. A short reply is read with the message that it answers, if both writers have opted in, so yours may be read beside someone else's answer. It is never copied into an alert about them.
notice-told_label = Who is told:
notice-told = the moderators, and only if there is an alert. They then see your name, the kind of signs, your scores over time and the messages behind it. The person who runs this tool can reach what is kept. Nothing is posted in the community or used to train models. The tool never contacts emergency services, but a moderator may call for help if a life seems to be in danger.
notice-limits_label = What it cannot do:
notice-limits = it does not look for abuse, eating disorders or danger to others. It makes mistakes and gives no diagnosis. It does not read voice notes and images; a voice note is transcribed only if you give a separate consent to that.
notice-hours = Moderators are usually around from { $start } to { $end } ({ $zone }).
notice-no_hours = Moderators are volunteers, and nobody may be awake.
notice-help = If you need help now, do not wait for it:
notice-age = You must be { $age } or older.
notice-safety_net_label = The safety net:
notice-safety_net = if you add it, the bot sends you the crisis lines when an urgent alert about you has had no answer for { $time }.
notice-erasure_label = If you opt out or leave:
notice-erasure = opting out always erases your data at once.
notice-leaving_when = If you leave { $place } or are removed
notice-leaving = { $when }, what you had already written is still read, and an open urgent alert stays until a moderator has dealt with it, for at most { $time }. Then your data is erased.
notice-ledger = For { $time } after an erasure, a coded fingerprint and the date are kept outside the database, without your name or words, so that restoring a backup cannot bring your data back.
notice-statistics = Anonymous statistics of each alert, such as its day, level and outcome, are kept for two years, even after an erasure, with no link to you.
notice-version = Terms, version { $number }.
notice-changed = The terms have changed. They now say what is not looked for, that anonymous statistics are kept, and that a moderator may call for help if a life seems to be in danger. An urgent alert also stays for a while if you leave. Until you agree, you keep your earlier terms, under which leaving erases everything at once.
notice-identity = your name and user id

## For each kind in problems.py: what it means, and what to do. Any moderator may read these,
## so they must not say whom a case is about.

problem-no_notifier = An urgent case is waiting in a community that has no notifier, so nobody has been alerted. Open the console's queue now. The operator should check the community's spelling and give it a notifier, or set console_only if the team watches the console.
problem-not_started = A source or notifier could not start, so its messages or alerts are not getting through. The operator should fix the cause in the log and restart the service.
problem-not_connected = The service cannot connect to a platform, so messages or alerts are delayed. It keeps trying. If this lasts, the operator should check the network and the token.
problem-task_failed = Part of the service stopped and is being restarted, so messages or alerts may be delayed. If this lasts, read your community yourselves and have the operator check the log.
problem-source_stalled = A platform has stopped answering, so new messages are not being read. Read your community yourselves, and have the operator check the network and any webhook.
problem-chat_unreadable = The bot cannot read a community, so nothing written there is checked. Make the bot an admin or moderator there.
problem-messages_missed = Some messages or modmail could not be fetched, so signs or an opt-out in them may have been missed. Read them yourselves; the console's overview says which.
problem-missing_rights = The bot lacks a right in a community or a moderators' chat, so it may miss some messages, join requests or departures, or be unable to post. The console's overview says which right to give it.
problem-database_unavailable = The database does not answer, so no message is checked and no alert is sent. Read your community yourselves, and have the operator check the database.
problem-database_unwritable = New messages cannot be stored, so they are not checked. Read your community yourselves, and have the operator check the free disk space.
problem-backlog = Messages are waiting too long to be checked, so alerts come late. Read your community yourselves, and have the operator check the machine's load.
problem-scoring_failed = A detector or the policy failed on some messages, so signs in them may have been missed. They are tried again. If this lasts, the operator should run monitor doctor.
problem-scoring_suspended = A detector or the policy cannot be loaded or keeps crashing, so signs may be missed. It is tried again when it is next needed after ten minutes. The operator should run monitor doctor.
problem-transcription_failed = Voice notes are not being transcribed in time, so signs in them may be missed. Typed messages are still read. Listen to voice notes yourselves, and have the operator run monitor doctor.
problem-marking_failed = A detector could not mark the important words of a message. Alerts are not affected. If this lasts, the operator should check the log.
problem-cluster_lost = The cluster did not answer, so this machine read the latest messages alone, which is slower. The operator should check the Ray cluster.
problem-no_recipient = An alert has reached no moderator. Every moderator should open the console's queue now, and at least two should pair a private destination.
problem-routing_failed = A notifier could not say where an alert should go, so someone may not get it. Watch the console's queue, and have the operator check the log.
problem-delivery_failed = An alert has not been delivered yet, and is being tried again. Watch the console's queue. If this lasts, the operator should run monitor doctor.
problem-notifier_removed = Alerts are waiting for a notifier that is no longer set up. Look at the console's queue, and have the operator put the notifier back until they are sent.
problem-destination_unreachable = The bot cannot reach a moderators' chat, so alerts cannot arrive there. Add the bot to that chat as an admin, and watch the console's queue meanwhile.
problem-partly_delivered = The latest alert reached only some of its addresses. The operator should check the one that failed; this clears when an alert reaches them all.
problem-update_failed = An alert that was already sent could not be updated, so it may show an old state or a name that should be gone. It is tried again. Rely on the console meanwhile.
problem-chain_step_unreachable = No notifier can reach a moderator in the escalation chain, so their step is skipped. Invite them, and pair their account or add their address.
problem-plugin_broken = An installed plugin could not be loaded, and is left out. The operator should reinstall or remove it, and restart the service.
problem-retention_failed = Old data could not be erased, so it is being kept longer than members were told. It is tried again each minute. The operator should check the database.
problem-warning_failed = A warning about the service could not be sent through a notifier. It is tried again. Please tell the operator yourself.
problem-heartbeat_failed = The outside service that watches this one did not answer, so it may raise a false alarm or miss a real outage. The operator should check MONITOR_HEARTBEAT_URL.
problem-reported = A plugin has reported a problem, which may affect messages or alerts. The operator can read the cause in the log or on the console's overview.
