"""What Hermes's own tools do. Data only."""

from ..model.spec import Effect
from ..shell.programs import name_sets, names, spread

_BY_EFFECT = {
    Effect.READ: """read_file search_files read_terminal read_window_below session_search
        skills_list skill_view web_search web_extract x_search vision_analyze video_analyze
        browser_snapshot browser_get_images browser_vision browser_console ha_get_state
        ha_list_entities ha_list_services feishu_doc_read feishu_drive_list_comments
        feishu_drive_list_comment_replies kanban_list kanban_show kanban_attachments project_list
        yb_query_group_info yb_query_group_members yb_search_sticker a2a_discover a2a_history
        a2a_list mqtt_subscribe_recent read_preview""",
    Effect.WRITE: """write_file patch memory todo todo_list skill_manage project_create
        project_switch desktop_project set_theme focus_pane gui_tour show_tip annotate_preview
        close_preview""",
    Effect.EXTERNAL: """process process_manage close_terminal cronjob cronjob_manage clarify
        delegate_task send_message react_to_message discord discord_admin computer_use
        browser_navigate browser_back browser_click browser_type browser_press browser_scroll
        browser_dialog browser_vault image_generate video_generate xai_video_edit xai_video_extend
        text_to_speech ha_call_service feishu_drive_add_comment feishu_drive_reply_comment
        kanban_attach kanban_attach_url kanban_block kanban_comment kanban_complete kanban_create
        kanban_heartbeat kanban_link kanban_unblock yb_send_dm yb_send_sticker mqtt_publish
        mqtt_device_command manage_catalog manage_connections kanban_request_changes
        kanban_request_review kanban_schedule a2a_call a2a_orchestrate desktop_preview drive_preview
        open_preview setup_beat""",
}
EFFECTS = {tool: effect for effect, tools in _BY_EFFECT.items() for tool in names(tools)}

# Values of `action` with which a tool only looks.
READ_ACTIONS = name_sets(
    {
        "process, process_manage": "list poll log wait",
        "cronjob, cronjob_manage, send_message, delegate_task, desktop_project": "list",
        "computer_use": "capture list_apps list_windows",
        "desktop_preview": "read",
        "drive_preview": "elements",
        "gui_tour": "targets",
        "manage_catalog": "search",
        "manage_connections": "status",
        "discord, discord_admin": """list_guilds server_info list_channels channel_info list_roles
            member_info search_members fetch_messages list_pins""",
    }
)
# Arguments that, when set, give a tool at least this effect.
RAISING_ARGUMENTS = {
    "terminal": {"background": Effect.EXTERNAL},
    "browser_console": {"expression": Effect.UNKNOWN, "clear": Effect.WRITE},
}
SHELL_ARGUMENTS = {"terminal": "command"}
CODE_ARGUMENTS: dict[str, tuple[str, ...]] = spread(
    {
        "execute_code, browser_exec": ("code",),
        "browser_console": ("expression",),
        "browser_cdp": ("method", "params"),
        "process, process_manage": ("data",),
        "cronjob, cronjob_manage": ("script",),
    }
)
FILE_TOOLS = names("write_file patch")
# Tools whose results come from outside the machine.
REMOTE_PREFIXES = tuple(
    names(
        """web_ browser_ mcp_ connectors__ x_search discord feishu_ yb_ ha_ mqtt_ a2a_
        desktop_preview drive_preview open_preview read_preview"""
    )
)
# Other tools that send their arguments to a service.
SENDING_TOOLS = names(
    """send_message react_to_message vision_analyze video_analyze image_generate video_generate
    xai_video_edit xai_video_extend text_to_speech kanban_attach_url delegate_task"""
)
# Words in the name of an argument that holds an address, with or without a scheme.
ADDRESS_WORDS = names("url urls uri link links host hostname domain endpoint website webhook")
RECIPIENT_WORDS = names("to cc bcc recipient recipients email emails participants attendees target")
# Words in the name of an argument that may hold a local path.
PATH_WORDS = names("path paths file files filename filepath dir directory folder dest destination")
