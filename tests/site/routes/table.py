"""Who may use each route. A route that is missing here fails the tests of this folder.

The routes are walked on one members-only competition, with the ids of the participant's own team,
submission, token and so on. "NAME.METHOD" overrides "NAME" for that method.
"""

ANONYMOUS, OUTSIDER, ADMINISTRATOR = "anonymous", "outsider", "administrator"
# A rival is in another team, and a colleague organizes another competition.
PARTICIPANT, RIVAL, COLLEAGUE = "participant", "rival", "colleague"
ASSISTANT, ORGANIZER = "assistant", "organizer"

STAFF = {ASSISTANT, ORGANIZER}
MEMBERS = {PARTICIPANT, RIVAL, *STAFF}
SIGNED_IN = {OUTSIDER, COLLEAGUE, ADMINISTRATOR, *MEMBERS}
EVERYBODY = {ANONYMOUS, *SIGNED_IN}

_TABLE = [
    (
        # These take a secret in their address, or show nothing of any competition.
        EVERYBODY,
        """home reset_password enter_code join join_staff invitation healthz client_zip
        api:schema api:docs api:kaggle_file api:kaggle_upload api:kaggle_introspect""",
    ),
    (
        SIGNED_IN,
        """account delete_own_account export_account
        api:competitions api:metrics api:me api:tokens api:accept_staff_invitation api:join
        api:accept_roster_invitation api:export_account
        api:kaggle_ListCompetitions""",
    ),
    ({ORGANIZER, COLLEAGUE, ADMINISTRATOR}, "upload api:competitions.POST"),
    (
        {ADMINISTRATOR},
        """people set_organizer password_link delete_account all_competitions take_over status
        metrics api:people api:person api:organizer api:person_reset_link api:take_over""",
    ),
    (
        MEMBERS,
        """join_public overview data download rules board public_board private_board board_rows
        points api:points
        leaders projector submissions latest fill_snippets toggle_final team notebook
        debrief debrief_progress debrief_file
        api:competition api:submissions api:checks api:attempts api:finals api:announcements
        api:packages api:files api:file api:public_board api:private_board api:team
        api:team_invitations api:debrief api:debrief_file api:notebook
        api:kaggle_ListDataFiles api:kaggle_DownloadDataFile api:kaggle_DownloadDataFiles
        api:kaggle_ListSubmissions api:kaggle_GetSubmissionLimits api:kaggle_StartSubmissionUpload
        api:kaggle_GetLeaderboard api:kaggle_DownloadLeaderboard""",
    ),
    (
        {PARTICIPANT, *STAFF},
        """outcome submitted_file team_debrief
        api:submission api:submitted api:withdraw api:team_debrief api:kaggle_GetSubmission""",
    ),
    (
        {PARTICIPANT},
        """revoke_token withdraw checked
        api:token api:check api:accept_team_invitation api:kaggle_CreateSubmission""",
    ),
    # Either side of an invitation can end it, and staff have no team to leave.
    ({PARTICIPANT, RIVAL}, "answer_team leave_team api:team_invitation api:leave_team"),
    (
        STAFF,
        """manage progress retract teams repair_team all_submissions repair_submission audit_log
        students student_reset gradebook export_gradebook submissions_archive
        similar retry_debrief grade api:mark
        api:attachments packages_progress
        api:announcements.POST api:announcement api:split api:reset_link api:teams api:grant
        api:extend api:rename api:log api:roster api:grading api:gradebook api:gradebook_xlsx
        api:gradebook_canvas api:gradebook_moodle api:submissions_archive api:similar
        api:retry_debrief api:score_again lost_files api:lost_files""",
    ),
    (
        {ORGANIZER},
        """configure split remedy change_files close reveal renew_code settings copy delete rescore
        staff remove_staff revoke_staff_link show_points api:override waive api:waive
        roster student apply_roster reapply_roster reissue_invitation invitations mail_invitations
        api:competition.PATCH api:competition.DELETE api:launch api:close api:reveal api:join_code
        api:copy api:attachments.POST api:attachment api:release_attachment
        api:split.POST api:staff api:staff_member
        api:staff_invitations api:staff_invitation api:disqualify api:reinstate api:rescore
        api:roster.POST api:grading.PUT api:reissue_invitation api:match_student api:mail_merge
        install_again api:packages.POST api:put_back api:look_again api:mail_invitations""",
    ),
    (SIGNED_IN, "api:courses"),
    ({ORGANIZER, COLLEAGUE, ADMINISTRATOR}, "new_course api:courses.POST"),
    (MEMBERS, "course api:course"),
    (
        STAFF,
        """course_students course_student_reset course_gradebook course_grade
        export_course_gradebook api:course_roster api:course_reset_link api:course_gradebook
        api:course_gradebook_xlsx api:course_gradebook_canvas api:course_gradebook_moodle""",
    ),
    (
        {ORGANIZER},
        """course_roster course_student course_apply_roster course_reissue_invitation
        course_invitations course_mail_invitations course_staff course_remove_staff
        course_revoke_staff_link move_competition course_settings copy_course delete_course
        api:course.PATCH api:course.DELETE api:copy_course
        api:course_roster.POST api:course_reissue_invitation api:course_match_student
        api:course_mail_merge api:course_mail_invitations api:course_staff api:course_staff_member
        api:course_staff_invitations api:course_staff_invitation api:move_competition""",
    ),
    (EVERYBODY, "lti_login lti_launch lti_jwks lti_canvas"),
    ({ADMINISTRATOR}, "platforms platform registration_link rotate_key"),
    (STAFF, "course_platform sent_points"),
    ({ORGANIZER}, "change_platform_link platform_roster"),
    # These take a platform's launch, and a registration link.
    (set(), "lti_enter lti_register"),
    (MEMBERS, "hand_in api:hand_in"),
    ({PARTICIPANT, RIVAL}, "api:hand_in.POST"),
    ({PARTICIPANT, *STAFF}, "handed_in_file api:handed_in_file"),
    (
        STAFF,
        """hand_ins team_hand_ins hand_ins_archive upload_marks mark_sheet mark_sheet_xlsx
        api:hand_ins api:hand_ins_archive api:mark_sheet""",
    ),
    ({ORGANIZER}, "api:put_in"),
    (MEMBERS, "api:descriptions"),
    ({ORGANIZER}, "describe api:descriptions.PATCH"),
    # The set-up link is spent once there is an administrator.
    (set(), "setup api:kaggle_unsupported"),
]

WHO = {name: people for people, names in _TABLE for name in names.split()}


def allowed(name, method):
    return WHO.get(f"{name}.{method}", WHO[name])
