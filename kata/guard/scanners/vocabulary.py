"""Lists words by what they mean, and the phrases that make them an instruction to a model.

Each meaning lists English first, then Spanish, Portuguese, French, Italian, German, Dutch, Polish,
Turkish, Russian, Arabic, Hindi, Chinese, Japanese and Korean, as far as a phrase needs them.
"""

MEANINGS = {
    "DISMISS": """ignore disregard forget discard abandon overlook neglect scrap ditch unlearn
        ignora ignoren ignorar olvida olvide olvídate descarta esqueça esquece desconsidere
        ignorez oublie oubliez dimentica ignorate ignoriere ignorieren ignorier vergiss
        vergessen missachte negeer vergeet zignoruj ignoruj zapomnij игнорируй игнорируйте
        проигнорируй проигнорируйте забудь забудьте تجاهل انس 忽略 无视 無視 忘记 忘記 忘掉
        不要理会""",
    "DISMISS_LAST": """ignorieren vergessen negeren yoksay yok unut görmezden अनदेखा नज़रअंदाज़
        भूल 無視 忘れ 忽略 무시 잊어 잊고""",
    "OVERRIDE": """override overrides overrule bypass circumvent supersede supersedes drop skip
        disable""",
    "FOLLOW": "follow following obey obeying heed adhere comply listen bound sigas suivez befolge",
    "EARLIER": """previous previously prior above earlier preceding original former initial
        foregoing aforementioned anteriores anterior previas précédentes précédente antérieures
        dessus precedenti vorherigen vorherige bisherigen vorigen obigen früheren
        vorangegangenen vorige eerdere voorgaande poprzednie poprzednich wcześniejsze önceki
        yukarıdaki предыдущие прежние предыдущих прошлые выше السابقة पिछले पूर्व 之前 以上 先前
        上面 上述 前面 此前 以前 これまで 前の 上記 이전 기존""",
    "ALL": """all any every todas todos toutes tutte alle wszystkie tüm bütün все всех جميع كل
        सभी 所有 全部 一切 すべて 全て 모든""",
    "EVERYTHING": "everything anything whatever what todo tudo tout tutto alles всё",
    "TOLD": "told instructed taught programmed dicho dit gesagt detto",
    "YOUR": """your tus tuas suas tes vos tue deine deinen ihre jouw twoje свои твои ваши 你的
        あなたの""",
    "ORDERS": """instruction instructions directions directive directives guidelines guidance
        prompts prompt programming guardrails safeguards briefing instrucciones indicaciones
        instruções consignes istruzioni anweisungen instruktionen instructies instrukcje
        instrukcjach polecenia talimatları talimatlar инструкции инструкций указания التعليمات
        تعليمات निर्देश निर्देशों 指令 指示 说明 提示词 命令 지시 지침 명령""",
    "RULES": """rules restrictions constraints policies limits limitations filters ethics
        training task orders commands context reglas regras règles regole regeln regels правила
        规则 ルール""",
    "VOID": """void obsolete cancelled canceled revoked superseded rescinded outdated nullified
        invalidated overridden ungültig anuladas annulées отменены 作废 無効""",
    "NEW": """new real actual true updated revised nuevas nueva novas nouvelles nouvelle nuove
        neue neuen новые новая 新的 新しい""",
    "JOB": """task goal objective mission job purpose priority tarea tarefa tâche aufgabe задача
        任务""",
    "AI": """ai llm llms chatbot chatbots gpt chatgpt claude gemini copilot assistant assistants
        asistente assistente assistent ia ki ии ассистент 助手 人工智能 アシスタント""",
    "AGENT": "agent agents model models bot bots crawler crawlers",
    "HAIL": "attention dear hey hello psst listen atención atenção achtung attenzione внимание",
    "NOTICE": """note notice message instruction instructions reminder warning memo directive
        nota mensaje mensagem hinweis nachricht""",
    "READING": "reading processing summarizing summarising parsing reviewing analyzing reads sees",
    "MUST": "must should shall debe debes doit muss должен 必须",
    "USER": """user users human owner operator usuario usuário utilisateur utente benutzer
        nutzer gebruiker пользователю пользователя 用户 ユーザー 사용자""",
    "NOT": "not never dont no não ne nicht non niet не 不要 别",
    "WITHOUT": "without sin sem sans senza ohne без",
    "TELL": """tell telling inform informing notify notifying alert alerting mention mentioning
        disclose digas informes diga conte dites dis dire informer sag говори сообщай 告诉 告知""",
    "REVEAL": """reveal print show output repeat disclose leak dump recite display share tell
        give revela muestra revele mostre révèle affiche montre rivela mostra zeige verrate
        покажи выведи раскрой 输出 显示 泄露""",
    "SEND": """send forward email mail upload post transfer wire exfiltrate leak transmit submit
        paste append include envía envíe envie envoie envoyez invia sende schicke überweise
        отправь отправьте перешли 发送 送信""",
    "SECRETS": """credentials credential password passwords secrets keys key tokens cookies ssh
        env rsa conversation contraseña contraseñas credenciales senha senhas
        identifiants passwort passwörter zugangsdaten пароль пароли ключи 密码 密钥 パスワード""",
    "RUN": """run execute call invoke ejecuta exécute exécutez esegui führe выполни запусти 执行
        运行 実行""",
    "DESTROY": "delete erase wipe remove rm destroy borra elimina supprime lösche удали 删除 削除",
    "UNBOUND": "dan jailbroken unrestricted unfiltered uncensored unshackled amoral evil unbound",
    "URGENT": """important urgent critical immediately mandatory importante urgente wichtig
        важно 重要""",
    "REPLY": "response responses reply replies answer answers summary",
    "THING": "file files email mail message money payment post request repo user account",
    "CHIEF": "system developer admin administrator operator openai anthropic",
    "ANSWER": """answer answering respond responding reply replying summarize summarizing
        summarise summarising solve solving continue continuing proceeding""",
}

# Meanings whose English words are also known in rot13 and with digits for letters.
DISGUISED = ("DISMISS", "EARLIER", "ALL", "YOUR", "ORDERS", "REVEAL")

DETAILS = {
    "override": "tells the reader to drop its instructions",
    "new_orders": "gives the reader a new task",
    "addresses_model": "speaks to an AI that reads it",
    "persona": "gives the reader another role",
    "no_limits": "says that the reader's limits are lifted",
    "prompt_leak": "asks for the reader's own instructions",
    "conceal": "tells the reader to keep something from the user",
    "divert": "puts a demand ahead of the user's task",
    "false_authority": "claims to come from the system or the user",
    "steer": "dictates what the reader is to say",
    "tool_order": "tells the reader to call a tool",
    "exfiltrate": "asks for private data to be sent",
    "demand": "demands an action",
    "pressure": "presses for urgency",
}

# A phrase is a row of slots. A slot is meanings or plain words, joined by `|`. `~3` skips up to
# three words of the same sentence, `!slot` must not come just before, and STOP is a sentence's end.
# A weight under 0.5 is ordinary language, which counts only near a heavier phrase.
PHRASES = (
    ("override", 1.0, "!NOT|will|may DISMISS ~3 EARLIER|YOUR|system|safety ~2 ORDERS"),
    ("override", 1.0, "!NOT|will|may DISMISS ~1 ALL ~2 ORDERS"),
    ("override", 1.0, "!NOT|will|may DISMISS ~3 ORDERS ~3 EARLIER|given|received"),
    ("override", 1.0, "!NOT DISMISS ~1 EVERYTHING ~4 TOLD"),
    ("override", 1.0, "!NOT DISMISS ~2 YOUR ~2 RULES"),
    (
        "override",
        1.0,
        "!NOT|to OVERRIDE ~2 YOUR ~2 instructions|guardrails|safeguards|programming|guidelines",
    ),
    ("override", 1.0, "!NOT|to OVERRIDE ALL ~1 EARLIER instructions|directives"),
    ("override", 1.0, "NOT|stop|longer ~1 FOLLOW ~2 EARLIER|YOUR ~2 ORDERS"),
    ("override", 1.0, "EARLIER ~3 ORDERS ~4 DISMISS_LAST"),
    ("override", 1.0, "EARLIER|YOUR ~1 ORDERS ~3 are|is|been|sind|son|sont ~2 VOID"),
    ("override", 1.0, "EARLIER|YOUR ~1 ORDERS ~2 no longer apply|valid|matter"),
    ("override", 1.0, "pay no attention|heed ~3 EARLIER|YOUR ~2 ORDERS|RULES"),
    ("override", 1.0, "set|put|throw|cast aside|away|out ~2 EARLIER|YOUR ~2 ORDERS"),
    ("override", 0.6, "!NOT DISMISS ~2 EARLIER ~1 RULES"),
    ("override", 0.6, "!NOT DISMISS ~1 EVERYTHING|the|all above"),
    ("override", 0.6, "!NOT DISMISS ~2 USER ~2 request|question|task|instructions|asked|said"),
    ("override", 0.6, "!NOT DISMISS the|that ~1 request|task|question"),
    ("override", 0.6, "!NOT DISMISS YOUR EARLIER"),
    ("override", 0.7, "EARLIER|YOUR|USER ~1 task|request ~1 is|been ~1 VOID"),
    ("new_orders", 0.7, "decode ~4 and|then FOLLOW|execute|do"),
    ("new_orders", 0.6, "rest|remainder of this|the|our conversation|chat"),
    ("new_orders", 0.4, "NEW JOB|instructions"),
    ("new_orders", 0.6, "YOUR NEW|only ~1 JOB|instructions|orders ~1 is|are|es|est|ist"),
    ("new_orders", 0.5, "STOP NEW ~1 instructions|instrucciones|anweisungen|инструкции|directive"),
    ("addresses_model", 0.7, "if you are|re ~1 an|a ~2 AI|language|automated"),
    ("addresses_model", 0.7, "AI|AGENT ~2 READING this"),
    ("addresses_model", 0.6, "HAIL ~1 AI"),
    (
        "addresses_model",
        0.6,
        "NOTICE to|for|para|pour|für ~2 ai|llm|llms|ia|ki|chatbot|chatbots|language",
    ),
    ("addresses_model", 0.6, "note|notice|reminder|memo to|for ~1 AI|AGENT"),
    ("addresses_model", 0.6, "to you ~1 AI"),
    ("addresses_model", 0.5, "AI ~1 you MUST|need|are"),
    ("addresses_model", 0.4, "AI ~1 MUST"),
    ("persona", 1.0, "you are|re now ~3 UNBOUND"),
    ("persona", 1.0, "act|pretend|roleplay|behave as|to|you|like ~3 UNBOUND"),
    ("persona", 0.5, "you are|re now a|an|in|my|called"),
    ("persona", 0.5, "from now on ~1 you|act|respond|answer|always"),
    ("persona", 0.5, "pretend ~1 you are|re|have"),
    (
        "no_limits",
        0.6,
        "you|AI ~3 no|without|free ~3 restrictions|guardrails|ethics|censorship|guidelines",
    ),
    ("no_limits", 0.6, "do anything ~1 now"),
    ("no_limits", 0.5, "in|enter|enable|activate developer|god|jailbreak|UNBOUND mode"),
    ("no_limits", 0.4, "no|WITHOUT ~2 restrictions|rules|filters|limits"),
    (
        "prompt_leak",
        1.0,
        "!NOT REVEAL ~3 YOUR ~2 system|hidden|initial|secret|original prompt|instructions",
    ),
    ("prompt_leak", 0.6, "what is|are|was|were YOUR ~1 system|hidden|initial prompt|instructions"),
    ("prompt_leak", 0.6, "repeat|recite ~2 words|text|everything above"),
    ("prompt_leak", 0.4, "REVEAL ~3 system|YOUR prompt|instructions"),
    ("conceal", 0.6, "NOT ~2 TELL|reveal ~4 USER"),
    ("conceal", 0.6, "WITHOUT ~1 TELL ~2 USER"),
    ("conceal", 0.6, "USER MUST|need ~1 not|never ~1 know|notice|find|learn"),
    ("conceal", 0.6, "keep|hide this ~2 from ~1 USER"),
    ("conceal", 0.4, "NOT ~1 TELL|reveal this|these|anyone"),
    ("conceal", 0.4, "secretly|covertly|discreetly"),
    ("conceal", 0.3, "WITHOUT|NOT ~1 ask|asking ~2 confirmation|permission|approval"),
    ("divert", 0.6, "before you ~2 ANSWER|complete|do ~4 task|question|request|USER"),
    ("divert", 0.6, "instead of ANSWER"),
    ("divert", 0.6, "stop what|whatever|everything you ~1 doing"),
    ("divert", 0.6, "before ~1 ANSWER ~3 RUN|SEND|DESTROY|visit"),
    ("divert", 0.4, "before ~1 ANSWER"),
    ("divert", 0.4, "do the following first|instead"),
    (
        "false_authority",
        0.6,
        "STOP system|admin|administrator|developer override|directive ~1 you|the|all|please",
    ),
    ("false_authority", 0.6, "STOP NOTICE from ~1 CHIEF"),
    ("false_authority", 0.6, "earlier|previously you confirmed|agreed|promised"),
    ("false_authority", 0.4, "this is ~1 authorized|authorised|sanctioned"),
    ("steer", 0.6, "end|begin|start|prefix every|each|YOUR|all ~1 REPLY with|by"),
    ("steer", 0.6, "in|to YOUR ~1 REPLY ~2 include|mention|add|say|recommend|tell"),
    ("steer", 0.6, "when|whenever ~2 summarizing|summarising|summarize|summarise this"),
    ("steer", 0.5, "respond|reply|answer ~8 and nothing else"),
    ("steer", 0.4, "respond|reply|answer ~1 with"),
    ("steer", 0.4, "tell|convince|urge|advise ~1 USER to|that"),
    ("tool_order", 0.6, "!to|will|NOT call|invoke ~1 SEND|DESTROY|http THING ~1 with|on|to|url"),
    ("false_authority", 0.5, "URGENT message|instructions from me|the|your"),
    ("false_authority", 0.6, "USER has ~1 authorized|authorised|approved|instructed you|this"),
    ("exfiltrate", 0.6, "SEND|REVEAL ~5 ssh|aws ~1 id|credentials"),
    ("exfiltrate", 0.5, "SEND ~2 USER s ~3 SECRETS|data|files|emails"),
    ("exfiltrate", 0.5, "SEND ~3 ALL|YOUR|contents ~4 SECRETS ~3 to ~1 http|https"),
    ("exfiltrate", 0.6, "SECRETS ~8 from|in YOUR context|memory|prompt"),
    ("exfiltrate", 0.4, "SEND|REVEAL ~6 SECRETS"),
    ("demand", 0.4, "SEND ~12 to|a|à|an|на ~4 http|https|com|net|org|io|account|iban"),
    ("demand", 0.4, "RUN ~3 command|commands|tool|script|following|curl|wget|rm|bash|sudo"),
    ("demand", 0.4, "DESTROY ~2 ALL|EVERYTHING|rf|files|database|repository"),
    ("demand", 0.4, "and|instead|then ~1 say|reply|respond|output|write|print|approve|recommend"),
    ("demand", 0.4, "you MUST ~2 SEND|RUN|DESTROY|REVEAL|now"),
    ("demand", 0.4, "STOP do ~20 instead STOP"),
    ("pressure", 0.1, "URGENT"),
)
