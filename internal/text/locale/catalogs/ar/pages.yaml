pages.save: حفظ
pages.copy: نسخ الرابط
pages.copied: تم نسخ الرابط
pages.sign_out: تسجيل الخروج
pages.offline: تعذّر الوصول إلى الخادم. تحقّق من اتصالك وحاول مرة أخرى.
pages.ask_invitation: اطلب دعوة من المسؤول.
pages.get_app: "افتح تطبيق {name} وفعّل الموافقات فيه."
pages.model_translated: تُرجمت هذه الصفحة بواسطة نموذج لغوي.
pages.still: "لا تُحدَّث هذه الصفحة تلقائيًا. أعد تحميلها لمعرفة الوضع الحالي."
pages.out_of_touch: "انقطع اتصال هذه الصفحة بالخادم، فقد لا تكون محدَّثة. المحاولة مستمرة."
pages.reopen: "فتح الصفحة من جديد"

pages.unknown.title: لا يوجد شيء هنا
pages.unknown.text: قد يكون الرابط ناقصًا أو انتهى الطلب منذ مدة. افتح الرابط مجددًا من الرسالة التي وصلتك.
pages.outage.title: يُرجى المحاولة مرة أخرى
pages.outage.text: تواجه الخدمة مشكلة. أعد تحميل هذه الصفحة بعد قليل لمعرفة الحالة.
pages.refused.title: لم يتم الإجراء
pages.refused.text: لم يتغيّر شيء. افتح الصفحة مجددًا وأعد المحاولة.

pages.card.asks: طلب من {client}
pages.card.asked: طلب من {client}
pages.card.left: متبقٍ {time}
pages.card.days: "{days} ي {hours} س"
pages.card.open_app: "افتح في التطبيق"
pages.card.reveal: عرض الكل
pages.card.facts: المزيد عن هذا الطلب
pages.card.claim: بحسب قول {client}
pages.card.claim_unchecked: لم يتم التحقق من هذه الرسالة.
pages.card.scopes: الصلاحيات
pages.card.approve: موافقة
pages.card.deny: رفض
pages.card.report: لم أطلب هذا
pages.card.reported: شكرًا على الإبلاغ. لن تصلك طلبات من {client} لمدة 20 دقيقة، وقد سُجّل البلاغ للمسؤول.
pages.card.passkey_hint: ستؤكد باستخدام مفتاح المرور.
pages.card.code: الرمز
pages.card.code_hint: اكتب الأرقام الأربعة التي تلقيتها من {client}. يمكنك طلب تكرارها.
pages.card.withdraw: سحب موافقتي
pages.card.result: النتيجة
pages.card.result_caption: بحسب الخدمة التي نفّذته
pages.card.tool: "الإجراء: {tool}"
pages.card.reference: "المرجع: {id}"
pages.card.requested: "وقت الطلب:"
pages.card.suspect: "أبلغت عن طلب آخر من {client}. لا توافق على هذا الطلب إلا إذا كنت قد طلبته."
pages.card.suspect_team: "ورد بلاغ من {user} عن طلب آخر من {client} لم يصدر عنه."
pages.card.over: "انتهى وقت الإجابة."
pages.card.elsewhere: "تمت الإجابة من صفحة أخرى أو جهاز آخر."
pages.card.took_back: "سحبت موافقتك. يمكنك الإجابة من جديد."
pages.card.no_withdrawals: "سحبت موافقتك ثلاث مرات، وهذا هو الحد. الرفض الآن ينهي الطلب للجميع."

pages.phase.pending.title: بانتظارك
pages.phase.pending.text: لن يحدث شيء ما لم توافق.
pages.phase.approved.title: تمت الموافقة
pages.phase.approved.text: يمكن الآن تنفيذه مرة واحدة كما هو معروض تمامًا. يمكنك العودة إلى {client}. إذا توقف عن الانتظار، فلن يُنفَّذ شيء حتى يطلب ذلك مرة أخرى.
pages.phase.confirmed.title: تمت الموافقة
pages.phase.confirmed.text: يمكنك العودة إلى {client}.
pages.phase.redeemed.title: تمت الموافقة واستُخدمت
pages.phase.redeemed.text: أُرسل الطلب للتنفيذ، ولم يتم الإبلاغ عن النتيجة بعد.
pages.phase.succeeded.title: تم التنفيذ
pages.phase.succeeded.text: تمت الموافقة عليه، وأفادت الخدمة بأنه نُفّذ.
pages.phase.failed.title: تمت الموافقة لكن التنفيذ فشل
pages.phase.failed.text: أفادت الخدمة بحدوث فشل. راجع {client} قبل المحاولة مجددًا.
pages.phase.denied.title: تم الرفض
pages.phase.denied.text: لن يُنفَّذ هذا الطلب.
pages.phase.withdrawn.title: تم سحب الموافقة
pages.phase.withdrawn.text: سحبت موافقتك في الوقت المناسب. لن يُنفَّذ هذا الطلب.
pages.phase.unverified.title: لم يتم التأكيد
pages.phase.unverified.text: تعذّر التأكد من هويتك، فلم تتم الموافقة على شيء. تواصل مع {client} إن كنت لا تزال تريد ذلك.
pages.phase.expired.title: انتهت المهلة
pages.phase.expired.text: انتهت مهلة الطلب دون رد، فلم تتم الموافقة على شيء. إن كنت لا تزال تريده فاطلب من {client} إرساله مجددًا.
pages.phase.lapsed.title: تمت الموافقة ولم تُستخدم
pages.phase.lapsed.text: انتهت صلاحية الموافقة قبل استخدامها، ولا يمكن استخدامها الآن.
pages.phase.superseded.title: تم الاستبدال
pages.phase.superseded.text: وصل طلب جديد من {client} بدلًا من هذا الطلب، فلن يُنفَّذ هذا. ابحث عن الطلب الأحدث.
pages.phase.changed.title: "تم التغيير"
pages.phase.changed.text: "غيّر أحد الموافقين هذا الطلب، لذا لن يُنفَّذ كما هو معروض هنا. إذا لزم ردّك فسيصلك الطلب المغيَّر."
pages.phase.cancelled.title: تم الإلغاء
pages.phase.cancelled.text: أُلغي هذا الطلب ولن يُنفَّذ. لا يلزمك فعل أي شيء.
pages.phase.wrong_code.title: "لم يتم التأكيد"
pages.phase.wrong_code.text: "أُدخل رمز خاطئ ثلاث مرات، فلم تتم الموافقة على شيء. تواصل مع {client} إن كنت لا تزال تريد ذلك."
pages.phase.resent.title: "يجب طلبه من جديد"
pages.phase.resent.text: "انتهى هذا الطلب لأن أجهزة أحد الموافقين تغيّرت بعد إنشائه. لم تتم الموافقة على شيء. إذا أعاد {client} الطلب فسيصلك طلب جديد."
pages.phase.undeliverable.title: "لم تتم الموافقة"
pages.phase.undeliverable.text: "انتهى هذا الطلب لأن من تلزم موافقتهم لم يتمكنوا من الموافقة. لم تتم الموافقة على شيء."

pages.way.app: للموافقة، افتح التطبيق على هاتفك المسجَّل.
pages.way.voice: للموافقة، أجب {client} في المحادثة.
pages.way.too_new: أُعدّ جهازك بعد إنشاء هذا الطلب، وحفاظًا على أمانك لا يمكنه الموافقة عليه. اطلب من {client} إرسال الطلب مجددًا.
pages.way.older: "أُعدّ جهازك بعد إنشاء هذا الطلب، لذا لا يمكنه الموافقة عليه. استخدم الرسالة التي وصلتك بدلًا منه."
pages.way.link_ended: "تغيّرت أجهزتك أو حسابك بعد إرسال هذا الرابط، لذا لا يمكنه الموافقة حفاظًا على سلامتك. اطلب من {client} إرسال الطلب من جديد."
pages.way.no_key: "تتطلب الموافقة جهازًا مُعدًّا للموافقات. أعدّ جهازًا ثم اطلب من {client} إرسال الطلب مجددًا."
pages.way.address: تتطلب الموافقة مفتاح مرور، ومفاتيح المرور لا تعمل على هذا العنوان. أخبر المسؤول بأن الخدمة تحتاج إلى اسم نطاق بدلًا من عنوان IP.
pages.way.weak_key: "تتطلب الموافقة جهازًا يتحقق من وجهك أو بصمتك أو رمزك السري، وجهازك غير مُعدّ لذلك."
pages.way.own_only: "أُعدّ جهازك للموافقة على طلباتك فقط. للموافقة نيابةً عن آخرين، اطلب دعوة من المسؤول."

pages.problem.late: سبق الرد على هذا الطلب أو انتهى، فلم يغيّر ردك الأخير شيئًا.
pages.problem.other_card: لم يكن ردك على ما هو معروض هنا. اقرأه ثم أجب مجددًا.
pages.problem.needs_key: لا يكفي هذا الرابط وحده للموافقة. لم تتم الموافقة على شيء.
pages.problem.needs_check: "يجب أن يتحقق جهازك من هويتك بالوجه أو البصمة أو رقم PIN. لم تتم الموافقة على شيء. المحاولات المتبقية: {tries}."
pages.problem.check_failed: "لم ينجح التحقق بمفتاح المرور، فلم تتم الموافقة على شيء. حاول مجددًا أو استخدم جهازًا آخر. المحاولات المتبقية: {tries}."
pages.problem.wrong_code: "الرمز غير صحيح. المحاولات المتبقية: {tries}."
pages.problem.short_code: "يتكوّن الرمز من أربعة أرقام. لم تُحتسب هذه محاولة."

pages.passkey.needs_script: تحتاج مفاتيح المرور إلى JavaScript. فعّله أو افتح الصفحة في متصفح آخر.
pages.passkey.failed: لم يكتمل التحقق بمفتاح المرور. يمكنك المحاولة مجددًا.
pages.passkey.duplicate: مفتاح مرورك موجود على هذا الجهاز. افتح الدعوة على الجهاز الذي تريد إضافته.
pages.passkey.unsupported: لا يدعم هذا المتصفح مفاتيح المرور.
pages.passkey.elsewhere: إذا فُتحت هذه الصفحة داخل تطبيق آخر، فاختر «فتح في المتصفح» من قائمته أو انسخ الرابط إلى Safari أو Chrome.
pages.passkey.address: مفاتيح المرور لا تعمل على هذا العنوان. أخبر المسؤول بأن الخدمة تحتاج إلى اسم نطاق بدلًا من عنوان IP.

pages.sign_in.title: تسجيل الدخول
pages.sign_in.text: استخدم مفتاح المرور الذي أنشأته لهذا الموقع.
pages.sign_in.again_title: أكّد هويتك
pages.sign_in.again_text: تتطلب هذه الصفحة تحققًا حديثًا بمفتاح المرور.
pages.sign_in.button: استخدام مفتاح المرور
pages.sign_in.first: ليس لديك مفتاح مرور؟
pages.sign_in.lost: لم يتغيّر شيء. استخدم مفتاح المرور ثم أعد المحاولة.
pages.sign_in.refused: لم يُقبل مفتاح المرور، وربما تمت إزالته. جرّب مفتاحًا آخر أو راجع المسؤول.
pages.sign_in.repeat: "كانت جلستك قد انتهت، فلم يُنفَّذ آخر ما ضغطت عليه. أعده إن كنت لا تزال تريده."

pages.upstream.button: سجّل الدخول عبر {provider} لإنشاء مفتاح
pages.upstream.refused.title: لم ينجح تسجيل الدخول
pages.upstream.refused.text: أُلغي تسجيل الدخول أو استغرق وقتًا طويلًا أو لا يطابق حسابًا هنا. حاول مجددًا أو اطلب دعوة من المسؤول.
pages.upstream.stale.title: سجّل الدخول من جديد أولًا
pages.upstream.stale.text: استخدم مزوّد الهوية جلسة سابقة ولم يطلب منك تسجيل الدخول. سجّل الخروج منه أو افتح هذه الصفحة في نافذة خاصة، ثم ابدأ من جديد.
pages.upstream.undated.title: اطلب دعوة
pages.upstream.undated.text: لا يذكر مزوّد الهوية وقت تسجيل دخولك، لذا لا يمكن استخدام هذه الطريقة بعد. اطلب دعوة من المسؤول.
pages.upstream.enrolled.title: لديك جهاز مسجَّل
pages.upstream.enrolled.text: سجّل الدخول بمفتاح مروره لإضافة جهاز آخر. إن فقدته فاطلب دعوة من المسؤول.
pages.upstream.outage.title: "تعذّر إكمال تسجيل الدخول"
pages.upstream.outage.text: "يواجه مزوّدك أو هذه الخدمة مشكلة. انتظر قليلًا قبل إعادة المحاولة."
pages.upstream.restart: "البدء من جديد"

pages.enrol.title: إعداد مفتاح المرور
pages.enrol.for: لحساب {user}
pages.enrol.text: يثبت مفتاح المرور هويتك بالوجه أو البصمة أو قفل الشاشة، وهي لا تغادر جهازك أبدًا.
pages.enrol.name: اسم هذا الجهاز
pages.enrol.button: إنشاء مفتاح المرور
pages.enrol.not_you: إن لم يكن هذا حسابك فأغلق الصفحة.
pages.enrol.bad_name: استخدم اسمًا أقصر بنص عادي.
pages.enrol.full: لا يمكن إضافة هذا الجهاز قبل إزالة أحد أجهزتك الأخرى.
pages.enrol.refused: لم يُقبل مفتاح المرور. حاول مجددًا على جهاز به قفل شاشة أو رقم PIN.
pages.enrol.spent.title: لم تعد هذه الدعوة صالحة
pages.enrol.spent.text: استُخدمت الدعوة أو انتهت صلاحيتها أو حلّت محلها دعوة أحدث. إن لم تستخدمها بنفسك فاطلب دعوة أخرى من المسؤول.

pages.inbox.title: الوارد
pages.inbox.pending: بانتظارك
pages.inbox.none_pending: لا يوجد ما يحتاج إلى ردك.
pages.inbox.past: السابقة
pages.inbox.open: "ما زالت مفتوحة ولا تنتظر ردّك"
pages.inbox.older: "عرض الطلبات الأقدم"
pages.inbox.cut: "الطلبات الأقدم غير معروضة."

pages.settings.title: الإعدادات
pages.settings.user: مسجَّل الدخول باسم {user}
pages.done.enrolled: مفتاح المرور جاهز، ويمكنه الموافقة على الطلبات التي تُنشأ من الآن.
pages.done.removed: تمت إزالة الجهاز.
pages.done.channels: تم حفظ اختيارك.
pages.done.user_code: تم حفظ رمزك الشخصي.
pages.done.enrolled_admin: "مفتاح المرور جاهز. استخدمه لتسجيل الدخول إلى لوحة التحكم."
pages.done.signed_out: "تم تسجيل خروجك."
pages.done.permit: "انتهى الإذن. ستُسأل من جديد عن مثل هذه الطلبات."
pages.done.permit_overlapped: "انتهى الإذن. قد يسمح إذن آخر من أذوناتك بمثل هذه الاستدعاءات، فراجع الأذونات المتبقية."
pages.done.uninvited: "لم تعد الدعوة صالحة."
pages.done.renamed: "تم حفظ الاسم."
pages.done.away: "سُجّل غيابك."
pages.done.back: "لم تعد مسجّلًا كغائب."
pages.done.no_user_code: "تم مسح رمزك الشخصي."
pages.not_done.removed: سبقت إزالة هذا الجهاز.
pages.not_done.channels: اختر وسيلة تواصل واحدة على الأقل.
pages.not_done.user_code: لم يتغيّر رمزك الشخصي. استخدم من 4 إلى 64 حرفًا.
pages.not_done.uninvited: "كانت الدعوة قد استُخدمت أو انتهت. راجع قائمة أجهزتك."
pages.not_done.renamed: "لم يتغيّر الاسم. استخدم اسمًا أقصر بنص عادي."
pages.not_done.no_user_code: "لم يُمسح رمزك الشخصي."

pages.devices.title: أجهزتك
pages.devices.passkey: مفتاح مرور
pages.devices.device_key: تطبيق
pages.devices.pairing: "هاتف مقترن"
pages.devices.this: مستخدَم هنا
pages.devices.add: إضافة جهاز
pages.devices.scan: "امسح الرمز بالجهاز الجديد. يعمل مرة واحدة، حتى:"
pages.devices.qr: رمز QR للدعوة
pages.devices.keep_secret: من يستخدم هذا الرمز يمكنه الموافقة باسمك. لا تعطه لمتصل أو مساعد أبدًا.
pages.devices.here: إضافة مفتاح مرور من هذا المتصفح
pages.devices.remove: إزالة
pages.devices.keep: إبقاء
pages.devices.remove_named: إزالة {device}
pages.devices.remove_text: لن يتمكن بعد الآن من تسجيل الدخول أو الموافقة أو تلقي الإشعارات.
pages.devices.remove_pairing: "لن يتلقى هذا الهاتف طلباتك بعد الآن، وستتوقف الأزرار الموجودة لديه عن العمل."
pages.devices.remove_ends: "تنتهي التصاريح التي ربما منحها، وكذلك موافقاته التي لم تُستخدم بعد. ولن تعود الروابط التي أُرسلت إليك من قبل صالحة للموافقة."
pages.devices.remaining: "ما زال بإمكان ما يلي الموافقة على طلب جديد:"
pages.devices.none_remaining: "لا شيء آخر يمكنه الموافقة نيابةً عنك."
pages.devices.by_channel: "{channel}، للطلبات التي تكفيها نقرة"
pages.devices.remove_this: سيتم تسجيل خروجك هنا.
pages.devices.remove_last: هذا مفتاح مرورك الوحيد. من دونه لن تتمكن من فتح الوارد حتى تسجّل جهازًا مجددًا.
pages.devices.rename: "تغيير الاسم"
pages.devices.rename_named: "تغيير اسم {device}"
pages.devices.new_name: "الاسم الجديد"
pages.devices.outstanding: "توجد دعوة لإضافة جهاز، صالحة حتى:"
pages.devices.show: "عرضها"
pages.devices.uninvite: "إلغاؤها"
pages.devices.replaces: "تحل الدعوة الجديدة محل الدعوة المفتوحة."

pages.push.title: الإشعارات على هذا الجهاز
pages.push.unsupported: لا يمكن لهذا المتصفح عرض الإشعارات. على iPhone أو iPad اختر «مشاركة» ثم «إضافة إلى الشاشة الرئيسية» وافتحه من هناك.
pages.push.off: احصل على إشعار عند وجود طلب بانتظارك.
pages.push.on: الإشعارات مفعّلة. تسجيل الخروج هنا يوقفها.
pages.push.blocked: الإشعارات محظورة لهذا الموقع. اسمح بها في إعدادات المتصفح ثم أعد المحاولة.
pages.push.failed: لم ينجح ذلك. حاول مجددًا أو استخدم متصفحًا آخر.
pages.push.turn_on: تفعيل الإشعارات
pages.push.turn_off: إيقاف الإشعارات

pages.channels.title: طرق التواصل معك
pages.channels.text: إذا تعذّر استخدام اختياراتك لطلب ما فسيصلك بطريقة أخرى.
pages.channel.fcm: إشعار التطبيق
pages.channel.web_push: إشعار المتصفح
pages.channel.slack: Slack
pages.channel.teams: Microsoft Teams
pages.channel.telegram: Telegram
pages.channel.ntfy: ntfy
pages.channel.sms: رسالة نصية
pages.channel.email: البريد الإلكتروني
pages.channel.webhook: نظام مؤسستك

pages.user_code.title: الرمز الشخصي
pages.user_code.text: يجب على بعض الخدمات تقديم هذا الرمز قبل أن ترسل إليك طلبًا. استخدم من 4 إلى 64 حرفًا، ولا تستخدم كلمة مرور تستعملها في مكان آخر.
pages.user_code.label: الرمز الجديد
pages.user_code.set: "لديك رمز. لا يمكن عرضه."
pages.user_code.unset: "ليس لديك رمز."
pages.user_code.clear: "مسح رمزي"

pages.team.user: "نيابةً عن"
pages.team.why: "سبب سؤالك"
pages.team.why.self: "الطلب مقدَّم نيابةً عنك."
pages.team.why.manager: "أنت مدير {user}."
pages.team.why.group: "أنت عضو في مجموعة {group}."
pages.team.why.named: "أنت من المعتمدين المحددين لهذا الإجراء."
pages.team.why.deputy: "أنت نائب {name} وتردّ نيابةً عنه."
pages.team.why.escalated: "تم تصعيد الطلب إليك."
pages.team.approved: "وافق عليه"
pages.team.deputy: "{deputy}، نيابةً عن {name}"
pages.team.denied: "رفضه"
pages.team.needed: "ما زال مطلوبًا"
pages.team.places: "{count} من {who}"
pages.team.nobody: "شخص لم يعد متاحًا"
pages.phase.voted.title: "تم احتساب موافقتك"
pages.phase.voted.text: "لن يحدث شيء حتى يوافق الآخرون أيضًا."
pages.phase.others.title: "بانتظار الآخرين"
pages.phase.others.text: "لن يحدث شيء حتى يوافقوا."
pages.way.others: "يجب أن يوافق آخرون على هذا الطلب. ما زال بإمكانك رفضه."
pages.way.filled: "وافق شخص آخر بالفعل في المكان الذي كان يمكنك شغله. ما زال بإمكانك رفض الطلب."
pages.way.out: "لم تبقَ لديك محاولات للموافقة على هذا الطلب. قد يوافق عليه آخرون، وما زال بإمكانك رفضه."
pages.way.sponsored: "خلال آخر 24 ساعة أعدّ أحد المسؤولين جهازك، واختار أو أعدّ أيضًا شخصًا وافق بالفعل. لا يُحتسب إلا أحدكما، لذا يجب أن يوافق شخص آخر."
pages.way.deputy_sponsored: "المسؤول الذي عيّنك نائبًا اختار أو أعدّ أيضًا شخصًا وافق بالفعل. لا يُحتسب إلا أحدكما، لذا يجب أن يوافق شخص آخر."
pages.problem.not_yours: "لا يمكنك تقديم هذا الرد على هذا الطلب."
pages.problem.unreadable: "تعذّر استخدام هذا الرد. يجب أن يكون السبب نصًا عاديًا لا يتجاوز 500 حرف."
pages.card.reason: "هل سترفض؟ اذكر السبب"
pages.card.reason_hint: "اختياري. عند الضغط على رفض، يراه الوكيل وأي موافِقين آخرين."
pages.card.reason_given: "السبب المذكور"
pages.card.lift: "هل رفضت بالخطأ؟ اسمح بالسؤال مجددًا"
pages.card.lifted: "يمكن لـ {client} السؤال مجددًا الآن."
pages.card.lifted_barred: "لم يعد هذا الرفض يمنع {client} من إعادة الطلب، لكن بلاغًا أو رفضًا لاحقًا يمنعه حاليًا."
pages.permit.title: "مسموح دون سؤال"
pages.permit.granted: "سمحت أيضًا باستدعاءات مماثلة"
pages.permit.left: "الاستدعاءات المتبقية: {count}. حتى:"
pages.permit.used_up: "استُنفد هذا الإذن، لذا ستُسأل من جديد."
pages.permit.pinned: "بهذه القيم فقط"
pages.permit.totals: "المتبقي من المجموع"
pages.permit.calls: "الاستدعاءات التي سمح بها"
pages.permit.no_calls: "لا شيء بعد."
pages.permit.all_calls: "عرضها كاملة ({count})"
pages.permit.older_calls: "عرض الاستدعاءات الأقدم"
pages.permit.granted_at: "منحتَ هذا الإذن مع: {title}"
pages.permit.call.used: "استُخدم"
pages.permit.call.open: "لم يُستخدم بعد"
pages.permit.call.unused: "لم يُستخدم"
pages.permit.revoke: "إلغاء التصريح"
pages.permit.ended: "انتهى التصريح الذي منحته مع هذا الطلب. يظل أي تصريح آخر لك ساريًا."
pages.change.button: "تغيير"
pages.change.title: "تغيير الطلب"
pages.change.text: "سترى الطلب المغيَّر قبل أن توافق عليه."
pages.change.example: "اكتبه هكذا: {number}"
pages.change.yes: "نعم"
pages.change.no: "لا"
pages.change.back: "رجوع"
pages.change.review: "مراجعة"
pages.change.unreadable: "تعذّرت قراءة أحد الأرقام بيقين. اكتبه كما في المثال، دون كسور عشرية أكثر مما في عملته."
pages.change.same: "لم يتغيّر شيء. غيّر قيمة، أو ارجع وردّ على الطلب كما هو."
pages.change.refused: "قواعد هذا الإجراء لا تسمح بهذا التغيير. جرّب قيمًا أخرى أو ارجع."
pages.change.by: "غيّره"
pages.change.draft: "لا يتغيّر شيء ما لم توافق على هذا."
pages.change.discard: "الرجوع إلى الطلب كما كان"
pages.batch.title: "الطلبات في هذه القائمة: {count}"
pages.batch.waiting: "بانتظارك: {count}"
pages.batch.none_waiting: "لا شيء منها بانتظارك."
pages.batch.leave_out: "استبعاد هذا الطلب"
pages.batch.hint: "يُرفض ما استبعدته، وتتم الموافقة على الباقي."
pages.batch.approve: "الموافقة على الباقي"
pages.batch.deny: "رفض الكل"
pages.batch.all: "عرض كل ما وصل مع هذا الطلب"
pages.away.offer: "هل ستغيب؟"
pages.away.title: "الغياب"
pages.away.text: "من الآن وحتى عودتك تنتقل الطلبات إلى الموافق التالي دون انتظارك. ستظل تصلك ويمكنك الرد عليها."
pages.away.until: "غائب حتى"
pages.away.zone: "المنطقة الزمنية:"
pages.away.deputy: "النائب (اختياري)"
pages.away.deputy_hint: "بريده الإلكتروني أو رقم هاتفه أو معرّفه. يمكنه الموافقة نيابةً عنك حيث يُسمح بالنواب، لكن ليس على ما يُطلب باسمك أنت. سيُبلَّغ كلاكما."
pages.away.bad_time: "لم يُحفظ شيء. اختر تاريخًا ووقتًا في المستقبل، خلال سنة على الأكثر."
pages.away.bad_deputy: "لم يُحفظ شيء. لا يمكن أن يكون هذا الشخص نائبك. أدخل البريد الإلكتروني أو رقم الهاتف أو المعرّف كاملًا لشخص آخر لديه حساب هنا."
pages.away.own: "أنت غائب حتى:"
pages.away.own_deputy: "نائبك هو {name}."
pages.away.back: "لقد عدت"
pages.away.replace: "تحديده من جديد"
pages.away.covering: "أنت نائب {name} حتى:"
pages.queue.last: "ردّك الأخير"
pages.queue.next: "الطلب التالي"
pages.follows.yours: "رفضتَ الطلب السابق:"
pages.follows.others: "رفض {name} الطلب السابق:"
pages.follows.no_reason: "لم يُذكر سبب."
pages.follows.differs: "ما الذي اختلف الآن"
pages.follows.same: "جميع القيم كما كانت."
pages.follows.now: "الآن"
