product = Early risk monitor
limits = These are automated signs, never a diagnosis. Silence here does not mean that everyone is safe.
skip = Skip to the content
sign_out = Sign out
copy = Copy
copied = Copied
dismiss = Dismiss
offline = The service cannot be reached, so this page may be out of date, and alerts may not be going out.
signed_out = Your sign-in has ended. Sign in again in a new tab, then carry on here.

nav-label = Pages
nav-queue = Queue
nav-overview = Overview
nav-team = Team
nav-audit = Audit log
nav-account = Account
nav-rota = Rota

level-urgent = Urgent
level-concern = Concern

span-moment = under a minute
span-minutes = { $count } min
span-hours = { $count } h

error-title = That did not work
error-back = Back to the queue
error-forbidden = Your account is not allowed to do that.
error-no_page = There is no such page.
error-failed = Something went wrong, and nothing was changed. Please try again.
error-stale = That form is out of date, so nothing was changed. Go back, copy what you typed, and reload the page.
error-too_large = That is too long to send. Go back and shorten it.
error-wrong = That name or password is wrong.
error-throttled = Too many tries. Wait 15 minutes.
error-old_link = That link has been used or is too old. Ask an admin for a new one.
error-weak = Use 12 to 1,024 characters, and not the same few over again.

sign_in-title = Sign in
sign_in-name = Name
sign_in-password = Password
sign_in-help = No account, or lost your password? Ask an admin for a link. The first admin gets one from the command: monitor invite

join-title = Choose a password
join-password = Password, of at least 12 characters
join-button = Save and sign in
join-trust = What you see here was shared in trust. Look only when you mean to help, and pass nothing on. Each look is logged.

queue-view = Show
queue-level = Level
queue-community = Community
queue-any = All
queue-filter = Filter
queue-name = A member's name or id
queue-search = Search
queue-end_search = End the search
queue-search_lapsed = That search has ended, so this is the whole queue.
queue-count = Cases: { $total }. Urgent and unanswered: { $urgent }.
queue-empty = No cases here.
queue-left = Has left; erased by { $time }
queue-unwell = Part of the service has a problem, so alerts or cases may be missing.
queue-previous = Previous page
queue-next = Next page

views-active = To do
views-waiting = Unclaimed
views-mine = Mine
views-follow_up = Follow-ups
views-resolved = Closed
views-all = Open and closed

state-open = Unclaimed for { $time }
state-shadow = In shadow mode for { $time }; no alert sent
state-claimed = Claimed by { $holder }
state-asked = Waiting { $time } for { $holder }
state-contact = { $holder } is in contact with them
state-resolved = { $verdict }, { $time } ago
state-follow_up_due = A follow-up is due
state-follow_up = { $verdict }; a follow-up is due

why-urgent =
    { $count ->
        [one] One message shows signs of thoughts of suicide or self-harm.
       *[other] { $count } messages show signs of thoughts of suicide or self-harm.
    }
why-joined =
    { $count ->
        [one] One message shows signs of thoughts of suicide or self-harm.
       *[other] { $count } messages, read together, show signs of thoughts of suicide or self-harm.
    }
why-reply =
    { $count ->
        [one] An answer, read with another member's question, shows signs of thoughts of suicide or self-harm.
       *[other] { $count } answers, each read with another member's question, show signs of thoughts of suicide or self-harm.
    }
why-concern =
    Signs have built up in { $count ->
        [one] { $count } message
       *[other] { $count } messages
    } on { $days ->
        [one] { $days } day
       *[other] { $days } days
    }: { $signs }.
why-one_day = What they wrote on one day shows signs: { $signs }.
why-worse = They show signs more often than is usual for them: { $signs }.
why-reported = Another member reported a message of theirs.
why-reported_only = A member reported this message. Only its link is kept, and nothing was scored.
why-edited = A message was edited after it raised this case.
why-urgent_gone = A message showed signs of thoughts of suicide or self-harm. It has been deleted, or is no longer kept.
why-gone = The messages behind this case are no longer kept.

case-unknown = A reported message
case-claim = Claim
case-renew = Still on it
case-release = Undo claim
case-reopen = Undo verdict
case-followed_up = Followed up
case-to_finish = Close or hand over
case-evidence = What they wrote
case-open_message = Open to read
case-label_joined =
    { $count ->
        [one] { $count } message
       *[other] { $count } messages, read together
    }
case-label_reply = An answer to a question
case-read_joined = These were written in a row and read together as one text. Score: { NUMBER($score, minimumFractionDigits: 2, maximumFractionDigits: 2) }. Signs: { $signs }.
case-read_reply = This is an answer. It was read with another member's question, which is not shown here. Score: { NUMBER($score, minimumFractionDigits: 2, maximumFractionDigits: 2) }. Signs: { $signs }.
case-parts_missing =
    { $count ->
        [one] { $count } part has been deleted, or is now in a later case.
       *[other] { $count } parts have been deleted, or are now in a later case.
    }
case-text_gone = The text is no longer kept.
case-context = See it in context
case-context_of_part = See part { $number }
case-reported_link = Open the reported message
case-marks = Marked words are those that moved the score most.
case-unread = Not read: voice notes { $voice }, images and videos { $images }.
case-what_now = What to do now
case-draft_1 = A first message, to put in your own words
case-draft_2 = Once they answer
case-drafts_in = Show the drafts in { $name }
case-choose = Choose…
case-lines = Crisis lines
case-their_lines = Crisis lines in their country
case-finish = Next steps
case-verdict_help = A verdict closes the case, and can be undone. False alarm: there were no real signs. No action needed: there were, but they have support.
case-hand_over = Hand over to
case-hand_over_button = Hand over
case-follow_up = Remind me to follow up in
case-no_follow_up = No reminder
case-follow_up_at = Follow-up for { $name }: planned for { $time }.
case-follow_up_due = Follow-up for { $name }: due since { $time }.
case-the_team = the team
case-new = New
case-new_since = New since you opened this page
case-show_new = Show what is new
case-newer = This member has a newer case: case { $case }
case-user = ID
case-program = A connected program
case-to_note = Write a note
case-note_goes_along = A verdict or a hand-over saves the note too.
case-edited_drafts = The drafts that you edited
case-note_kept = Your note has not been saved. It is still in its box.
case-confidential = This member is also a moderator. Keep the case out of the team's chat, which they can read.
case-label_transcript = Voice note, transcribed
case-transcript = This is an automatic transcript of a voice note, after its caption if it has one. Words may be wrong or someone else's, so listen to the original.
case-voice_waiting = Voice notes still to be transcribed: { $count }.
case-voice_too_long = Voice notes too long to transcribe: { $count }.
case-voice_no_speech = Voice notes without clear speech: { $count }.
case-voice_unreadable = Voice notes that could not be fetched or played: { $count }.
case-voice_failed = Voice notes whose transcription failed: { $count }.
case-voice_turned_off = Voice notes left when transcription was turned off: { $count }.
case-label_edited = Edited
case-edited = This message was edited at { $time }, after it raised the case. The earlier text is not kept.
case-edited_unknown = This message was edited at { $time }. Its earlier text and scores are not kept.
case-edited_after_closing = The new text was written after the case closed, so it is not shown.
case-original = Before the edit, its score was { NUMBER($score, minimumFractionDigits: 2, maximumFractionDigits: 2) }. Signs: { $signs }.
case-set = Set
case-usual = Their usual moderator, who is alerted first
case-usual_is = Now: { $name }.
case-mute_requester = Mute this member
case-mute_reporter = Mute the latest reporter
case-unmute = Undo mute
case-mute_help = Only for abuse. A mute stops someone's requests and reports for { $days } days, and they are told so when they try. They still get the crisis lines, detected signs still alert you, and a reporter stays unnamed.
case-risk = Risk over time
case-risk_said = Risk from { $first } to { $last }; at its highest { NUMBER($highest, minimumFractionDigits: 2, maximumFractionDigits: 2) }
case-risk_key = A dot for each message, and a large one if it was urgent. The dashed line is the threshold for concern.
case-by_day = Indicators by day
case-by_day_key = Messages that show each, from { $first } to { $last }. Dotted days had no messages.
case-detectors = Each detector's view
case-history = Notes and history
case-note = A note for the team
case-add_note = Add note
case-note_help = The member can ask for a copy of the notes, without your name.
case-earlier = Earlier cases
case-no_earlier = None.

done-claim = You have the case.
done-contact = You are in contact with them, and the case stays open.
done-release = The case has gone back to the team.
done-resolve = The verdict is saved, and the case is closed.
done-resolve_with_note = The verdict and your note are saved, and the case is closed.
done-reopen = The verdict is undone, and you have the case.
done-note = Your note is saved.
done-hand_over = The case has been handed over.
done-hand_over_with_note = Your note is saved, and the case has been handed over.
done-follow_up = The follow-up is planned.
done-followed_up = The follow-up has ended.
done-saved = Saved.

short-interest = Interest
short-mood = Mood
short-sleep = Sleep
short-energy = Energy
short-appetite = Appetite
short-self_worth = Self-worth
short-concentration = Concentration
short-movement = Movement
short-self_harm = Self-harm

detector-crisis = Crisis statements
detector-phq9 = The nine indicators
detector-keywords = Word lists
detector-longformer = Severity of the signs
detector-pgnlc = Likeness to depression forums
detector-datd = Signs of depression or anxiety
detector-symptoms = The nine indicators, with marked words
detector-huggingface = A model from Hugging Face

class-minimum = minimal
class-mild = mild
class-moderate = moderate
class-severe = severe

view-read =
    Signs in { $signs } of { $count ->
        [one] { $count } message
       *[other] { $count } messages
    }. Highest score: { NUMBER($score, minimumFractionDigits: 2, maximumFractionDigits: 2) }.
view-read_in_context =
    Signs in { $signs } of { $count ->
        [one] { $count } message
       *[other] { $count } messages
    }. Highest score: { NUMBER($score, minimumFractionDigits: 2, maximumFractionDigits: 2) }, for a message read together with others.
view-reviewed = Score: { NUMBER($score, minimumFractionDigits: 2, maximumFractionDigits: 2) }.
view-assessed = Score for the history as a whole: { NUMBER($score, minimumFractionDigits: 2, maximumFractionDigits: 2) }.
view-raised = This raised the risk by { NUMBER($change, minimumFractionDigits: 2, maximumFractionDigits: 2) }.
view-lowered = This lowered the risk by { NUMBER($change, minimumFractionDigits: 2, maximumFractionDigits: 2) }.
view-no_effect = This did not change the risk.
view-no_review = It has not reviewed this member.
view-language = Abstains: it has not been measured to help in this language.
view-abstained = Abstains. { $reason }

event-concern = Signs built up to a concern.
event-urgent = An urgent message.
event-shadow = Signs built up to a concern, in shadow mode.
event-reported = A member reported a message.
event-asked_self = The member asked to talk to a moderator.
event-asked_other = The member asked to talk to a moderator about someone else.
event-left = The member left or was removed.
event-mute_requester = { $by } muted the member's requests and reports.
event-mute_reporter = { $by } muted the latest reporter.
event-unmute = { $by } undid the mute.
event-edited = The member edited a message behind this case.
event-closed_early = The verdict came before an urgent alert had reached anyone, so a follow-up is due.
event-claimed = { $by } claimed it.
event-released = { $by } undid the claim.
event-expired = The claim by { $text } lapsed.
event-handed_over = { $by } handed it to { $text }.
event-reached_out = { $by } closed it: reached out.
event-no_action = { $by } closed it: no action needed.
event-false_alarm = { $by } closed it: false alarm.
event-reopened = { $by } undid the verdict.
event-note = { $by } wrote:
event-follow_up = { $by } planned a follow-up.
event-followed_up = { $by } ended the follow-up.
event-usual = { $by } made { $text } the usual moderator.
event-safety_net = Nobody had answered, so the member was sent the crisis lines.
event-no_safety_net = The crisis lines could not be sent to the member.
event-unreachable = { $text } could not be reached privately.
event-in_contact = { $by } is in contact with the member, and kept the case open.
event-acknowledged = { $by } acknowledged it.
event-contact_lapsed = Closed as reached out, after 72 hours without an action by { $text }.
event-care_note = { $by } changed the care note.
event-care_note_deleted = { $by } deleted the care note.

contact-start = In contact: keep open
contact-acknowledge = Acknowledge
contact-offer = If you are talking to them, keep the case open. Their further urgent messages then come to you first.
contact-help = While { $holder } is on duty, urgent messages go to them first. Each escalates unless it is acknowledged. After 72 hours without an action by them, the case closes as reached out.

care-title = Care note
care-edit = Change the care note
care-add = Add a care note
care-changed = Last changed by { $name }, { $time }.
care-label = What should a moderator know before writing to them?
care-help = It shows on every case about this member, and is deleted with their last one. They can get a copy. Write what helps and what they have asked for, without diagnoses or other people's names. To delete it, save it empty.
care-save = Save the care note
care-saved = The care note is saved.
care-deleted = The care note is deleted.
care-back = Back to the case

overview-shadowed = Held back in shadow mode
overview-median_claim = Wait for a first answer, median
overview-slowest_claim = Longest wait
overview-of = { $count } of { $size } ({ NUMBER($share, style: "percent") })
overview-opted_in = Members who have opted in: { $count }.
overview-share = Members who have opted in: { $count } of { $size } ({ NUMBER($share, style: "percent") }). Nobody else is read.
overview-shadow = Shadow mode: concern alerts start on { $date }. Urgent alerts go out as usual.
overview-threshold = The threshold for concern is { $threshold }.
overview-too_few = Suggesting another takes { $least } false alarms and { $least } real cases with a verdict.
overview-suggested =
    Suggested: { $threshold }. That would have spared { $spared } of { $wrong ->
        [one] { $wrong } false alarm
       *[other] { $wrong } false alarms
    } and kept { $real ->
        [one] the real case
       *[other] all { $real } real cases
    }, though they would have come later. The operator sets it in config.toml.
overview-keep = Keep it: a higher one would have lost real cases before it spared a false alarm.
overview-health = Health
overview-working = Working
overview-failing = Has a problem
overview-unknown = Unknown
overview-cases = Cases
overview-alerted = Alert delivered
overview-undelivered = No alert delivered
overview-unrecorded = Delivery not recorded
overview-unanswered = Unanswered
overview-at_least = { $time } or more
overview-no_answer = no answer yet
overview-became_urgent = Became urgent
overview-waiting_urgent = Urgent cases that wait for an answer now: { $count }. Longest wait: { $time }.
overview-waiting_concern = Concern cases that wait for an answer now: { $count }. Longest wait: { $time }.
overview-none_waiting = No case waits for an answer now.
overview-trend = Cases over time
overview-trend_said = A bar chart of cases, whose highest bar is { $highest }. The table below has its numbers.
overview-trend_key =
    A bar for each { $days ->
        [1] day
        [28] month
        [29] month
        [30] month
        [31] month
       *[other] week
    }. Filled: urgent. Outlined: concern.
overview-trend_table = Show as a table
overview-load = Load per moderator
overview-answered = Answered first
overview-closed = Closed
overview-holding = Holds now
overview-report = Monthly report
overview-month = Month
overview-month_so_far = { $month }, so far
overview-download = Download
overview-covers = What the figures cover
overview-coverage =
    .day = A case counts on the day that it reached its level, in its community's time zone. A concern that became urgent counts once at each level, with a wait of its own.
    .answer = An answer is a claim or a verdict. A case without one counts with its wait so far. The longest wait also covers further crises and hand-overs.
    .alert = An alert counts once a notifier has delivered it. That does not show that anyone read it.
    .erased = Cases that have expired, or whose member was erased, still count for two years, without any link to the member. One that was erased before an answer stays unanswered.
    .own = A case about a moderator is never in their own figures, and leaves everyone's once it is deleted.
overview-unwell = Part of the service has a problem.
overview-details = Technical details

part-source = Source: { $name }
part-notifier = Notifier: { $name }
part-detector = Detector: { $name }
part-policy = Policy: { $name }

account-paired = Your Telegram account is paired, so alerts can reach you privately.
account-unpaired = Pair your Telegram account to get alerts privately, and to use its buttons under this name.
account-pair = Pair Telegram
account-code = Send this to the bot in its private chat. It works once.
account-password = Change password
account-current = Current password
account-new = New password, of at least 12 characters
account-password_help = This signs out your other browsers, and cancels any link or pairing code for your account.
account-no_password = This account has no password. Ask an admin for a link to choose one.
account-wrong = That is not your current password, so nothing was changed.
account-changed = Your password has been changed.

team-people = People
team-admin = Admin
team-moderator = Moderator
team-from_chat = Moderator, in the team's chat only
team-all = All communities
team-remove = Remove
team-confirm = Remove { $name } now
team-remove_help = Removing signs them out and frees their cases. Take them out of the moderators' chat too.
team-invite = Invite someone new
team-role = Role
team-communities = Communities
team-make_link = Make a link
team-link = Give this to { $name } privately. It works once, within two days.
team-no_community = Choose at least one community.
team-member = Link to a member
team-member_user = Their own user id there
team-member_help = Cases about this user are then kept from them and from the team's chat. Paired Telegram accounts need no entry. Leave it empty to remove the link.
team-bad_user = Choose a community, and give a user id of up to 256 ordinary characters.
team-bad_name = A name has 1 to 64 ordinary characters.
team-not_yourself = Another admin must change your own account.
team-name_in_use = That name is in use, so nothing was changed. Choose another, or find its account below to change it or reset its password.
team-former = { $name } (removed, account { $number })
team-removed = { $name } has been removed.
team-reset = Reset password
team-confirm_reset = Make a reset link for { $name }
team-reset_help = Whoever has the link can choose this account's password. It cancels any earlier link, and changes nothing else.
team-reset_link = Give this to { $name } privately, to choose a new password. It works once, within two days.
team-change = Change role or communities
team-change_title = Change the account of { $name }
team-review = Review the change
team-confirm_change = Confirm the change
team-cancel = Cancel
team-no_change = That is what the account has already.
team-changed = The account of { $name } has been changed.
team-changed_meanwhile = Nothing was changed, because the account is no longer as you reviewed it. Check the change again.
team-loses_claims =
    { $count ->
        [one] { $count } case that they hold goes back to the team.
       *[other] { $count } cases that they hold go back to the team.
    }

audit-saw_case = { $by } looked at case { $case }: { $whom }.
audit-asked_advice = { $by } asked what to do in case { $case }: { $whom }.
audit-set_care_note = { $by } changed the care note in case { $case }: { $whom }.
audit-deleted_care_note = { $by } deleted the care note in case { $case }: { $whom }.
audit-saw_queue = { $by } looked at the queue.
audit-api_saw_case = A program with the API token read case { $case }: { $whom }.
audit-api_saw_cases = A program with the API token listed the cases.
audit-saw_audit = { $by } looked at this log.
audit-signed_in = { $by } signed in.
audit-set_password = { $by } set a password.
audit-paired = { $by } paired a chat account.
audit-appointed = { $by } invited or changed { $whom }.
audit-removed = { $by } removed { $whom }.
audit-linked = { $by } changed which member { $whom } is.
audit-operator = The operator
audit-erased = an erased member
audit-older = Older
audit-invited = { $by } created the account of { $whom }.
audit-changed = { $by } changed the account of { $whom }.
audit-unlinked = { $by } removed the link between { $whom } and a member.
audit-issued_invitation = { $by } made an invitation link for { $whom }.
audit-issued_reset = { $by } made a password reset link for { $whom }.
audit-issued_pairing = { $by } made a pairing code for { $whom }.
audit-changed_password = { $by } changed their password.
audit-wrong_password = Failed sign-ins or wrong passwords for { $whom }: { $count }.
audit-wrong_name = Failed sign-ins with an unknown name: { $count }.
audit-set_schedule = { $by } changed their schedule.
audit-set_chain = { $by } changed an escalation chain.
audit-of_member = Who looked at this member
audit-member = Member
audit-moderator = Moderator
audit-anyone = Anyone
audit-no_member = A member without entries
audit-kind_any = Everything
audit-kind_members = Looks at members
audit-kind_lists = Looks at lists
audit-kind_team = Accounts and the rota
audit-member_help = The queue and alerts also show a member's name. Looks at those are not listed by member.
audit-empty = No entry matches.

period-from = From
period-to = To
period-range = { $first } to { $last }

refusal-bad_date = That is not a date. Write it like 2027-01-31.
refusal-no_figures = There are no figures for that period. They are kept for two years.

report-title = { $community } · { $month }
report-cases = Cases
report-alerted = Alert delivered
report-within_quarter = Answered within 15 minutes
report-within_hour = Answered within an hour
report-within_day = Answered within a day
report-unanswered = Unanswered
report-reached_out = Verdict: reached out
report-no_action = Verdict: no action needed
report-false_alarm = Verdict: false alarm
report-range = { $lowest } to { $highest }
report-withheld = none, or too few members to show
report-scope = This covers the cases that reached each level in the month, as they stand today, except cases about moderators. Cases are automated signs or members' reports, never a diagnosis.
report-privacy = The report names nobody. So that nobody can be singled out, each figure is a range, and is shown only if at least { $least } different members are behind it.
report-unfinished = This month is not over. Pass on only the report of a finished month.

policy-evidence = Evidence that builds up
policy-threshold = A fixed threshold
policy-historic = Several high scores in a row

platform-telegram = Telegram
platform-reddit = Reddit
platform-apprise = Email and other services (Apprise)
platform-webhook = Calls to another program
platform-terminal = The demo's terminal

field-role = Role
field-communities = Communities
field-timezone = Time zone
field-shifts = Duty hours
field-absences = Days away
field-chain = Escalation chain

change-set = { $field }: { $new }
change-replaced = { $field }: { $old } → { $new }
change-none = none

day-mon = Mon
day-tue = Tue
day-wed = Wed
day-thu = Thu
day-fri = Fri
day-sat = Sat
day-sun = Sun

rota-mine = My hours and days away
rota-saved = Saved. It applies from now on.
rota-you_on = You are available now.
rota-you_off = You are outside your duty hours now.
rota-you_away = You are away, and back on { $date }.
rota-you_away_open = You are away until you say that you are back.
rota-away = I am away from now
rota-back = I am back
rota-not_in_chain = You are not in the escalation chain of { $community }.
rota-you_unreachable = Alerts from { $community } cannot reach you privately. Pair Telegram on your account's page.
rota-configured_hours = Until you set your own, your duty hours in { $community } are:
rota-set_zone = Save the time zone
rota-zone_help = It is { $time } there now. Your duty hours and days away follow this clock.
rota-no_shifts = You have set none, so a chain that lists you can alert you at any hour, unless it has hours for you.
rota-new_shift = A new shift starts on
rota-start = Start
rota-end = End
rota-add_shift = Add the shift
rota-shift_help = A shift that ends earlier than it starts runs into the next day. For a whole day, use 00:00 for both.
rota-bad_shift = Tick at least one day, and give a start and an end such as 09:00.
rota-first_day = First day
rota-last_day = Last day
rota-add_absence = Add the days
rota-absence_help = Escalation skips you while you are away. You keep the cases that you hold, so hand them over first.
rota-remove_entry = Remove: { $name }
rota-every_day = Every day
rota-all_day = { $days }, all day
rota-shift = { $days }, { $start }–{ $end }
rota-night = { $days }, { $start }–{ $end } the next day
rota-absence_open = from { $first }, with no end
rota-absence = { $first } to { $last }
rota-week = The week's cover
rota-times_in = Times are in { $zone }.
rota-gaps = Nobody is on duty for { $hours } h { $minutes } min of these seven days.
rota-no_gaps = Someone is on duty through all of these seven days.
rota-gap_help = In a gap, the team's shared destinations are still alerted.
rota-clocks_change = The clocks change: { $hours } hours
rota-nobody = Nobody
rota-earlier = Week before
rota-later = Week after
rota-chain_help = If nobody answers an alert, these are alerted in turn while they are on duty.
rota-origin_console = An admin chose this order.
rota-origin_config = This order comes from the operator's settings.
rota-origin_schedules = Until an admin changes it, it lists everyone who has set duty hours.
rota-no_steps = Nobody is in the chain, so the whole team is reminded each time.
rota-on_duty = On duty
rota-off_duty = Off duty
rota-is_away = Away
rota-unreachable = Cannot be alerted privately, so this step is skipped and covers nothing. They should pair Telegram.
rota-no_account = Nobody on this community's team has this name, so this step is skipped.
rota-up = Move up
rota-down = Move down
rota-remove = Take out
rota-new_step = Add to the end
rota-add = Add
rota-chat_only = { $name } (in the team's chat only)
rota-use_config = Go back to the operator's chain
rota-use_schedules = Go back to everyone with duty hours
