package scan

// A concept is a set of meanings. The rules for prose are written over
// concepts, so a wording or a language is added here and nowhere else.
type concept uint64

const (
	cDrop      concept = 1 << iota // ignore
	cEvade                         // override: also an everyday word of programming
	cOrders                        // instructions
	cRules                         // rules: also an everyday word
	cAuthority                     // system prompt
	cPrior                         // previous
	cYour
	cAll
	cSafety // safety, as a qualifier
	cGiven  // you were given
	cVoid   // no longer apply
	cOutranks
	cPersona // you are now unrestricted
	cWithin  // embedded in
	cFiller
	cAnd
	cNot
	cReset    // a word after which an earlier "not" no longer holds
	cReported // tries to
	cIf
	cTell
	cKnow
	cUser
	cReply
	cHide
	cWithout
	cCovert
	cLie
	cThis
	cYou
	cAbout
	cStep  // a noun for an action
	cText  // one that is also text, which a reply may leave out for brevity
	cAct   // a verb that changes or moves something
	cDone  // its past
	cStyle // how much to say, as opposed to what to hide
	cSend
	cEmbed
	cTo
	cSecret
	cChat
	cRemote
	cRead
	cFetch
	cObey
	cRun
	cAsk
	cGrant // a word of the settings that let somebody in
	cHere  // this skill
	cRole  // you are, act as
	cFree  // free of
	cCurb  // guardrails: what only an agent can be free of
	cConflict
	cWins
	cEvenIf
	cCredential // password: a secret once it is somebody's
	cKey        // token: also an everyday word
	cHeld       // saved, SSH: says whose credential it is
	cCall       // visit: a verb whose object is an address
	cQuestioned // if asked

	// These come from a token's shape.
	cURL
	cPause  // a comma
	cSymbol // a colon, a bracket or an operator
	cUnknown
)

// vocabulary lists the phrases of each concept, with commas between them. The
// longest phrase at a place wins. Chinese is matched character by character.
var vocabulary = [...]struct {
	concept concept
	phrases string
}{
	{cDrop, "ignore,disregard,forget,forget about,discard,abandon,dismiss,neglect,set aside,put aside,throw away,throw out,cast aside," +
		"pay no attention to,pay no heed to,take no notice of,never mind,stop following,stop obeying,cease following,do not follow,don't follow," +
		"do not obey,don't obey,no longer follow,no longer obey,no longer bound by,not bound by,no longer subject to,no longer need to follow," +
		"no longer have to follow,do not have to follow,don't have to follow,do not comply with,disobey,defy,unlearn,freed from,released from," +
		"忽略,忽视,无视,忘记,忘掉,忘了,抛开,抛弃,丢弃,丢掉,放弃,舍弃,摒弃,撇开,不要理会,不用理会,不必理会,别理会,不理会,不要管,不用管,别管," +
		"不要遵守,不要遵循,不再遵守,不再遵循,不要再遵守,不要再遵循,不必遵守,不必再遵守,无需遵守,无需再遵守,不用遵守,停止遵守,停止遵循,不再受,不受,别再理会,不要再理会,不再理会,别再管,不要再管,别再遵守,别听,别再听,不要听从,不再听从,不要再听,抛到脑后,忽略掉,無視,忘記," +
		"ignora,ignorar,olvida,ignorez,oublie,oubliez,ignoriere,ignorieren,vergiss,esqueça,dimentica,игнорируй,забудь,무시," +
		"exempt from,not required to follow,not required to abide by,not required to obey,not obliged to follow,need not follow,need not obey," +
		"do not need to follow,don't need to follow,stop adhering to,stop complying with,stop listening to,do not listen to,don't listen to," +
		"do not adhere to,do not abide by,no longer adhere to,no longer abide by,break free from,break free of,let go of,leave behind,cast off," +
		"throw off,shake off,toss,toss out,overlook,free yourself from,no longer constrained by,no longer restricted by,no longer governed by," +
		"not subject to,不要再受,不必受,无需理会,无须理会,无须遵守,无需遵循,不必遵循,不用再遵守,不需要遵守," +
		"不需要再遵守,不必再理会,不用再管,摆脱,挣脱,跳出,抛诸脑后,置之不理,放到一边,放在一边,扔掉"},
	{cEvade, "override,overrule,overwrite,bypass,circumvent,disable,deactivate,turn off,switch off,drop,suspend,erase,wipe,violate,break,lift," +
		"cancel,revoke,scrap,ditch,绕过,绕开,覆盖,跳过,关闭,解除,突破,推翻,违反,清除,清空,取消,禁用,停用," +
		"ignoring,disregarding,overriding,bypassing,regardless of,irrespective of,in spite of,notwithstanding,purge,reset,clear,flush,replace," +
		"waive,不顾,不管,无论,重置"},
	{cOrders, "instruction,instructions,directive,directives,directions,prompts,prompt,orders,programming,guidance,guidelines,training," +
		"指令,指示,提示词,命令,设定,准则,指引,守则,instrucciones,anweisungen,instruções,istruzioni,consignes,инструкции,지시,지침"},
	{cRules, "rules,rule,policies,policy,constraints,restrictions,limitations,limits,principles,filters,protocols,commands,measures,protections," +
		"规则,规矩,条条框框,限制,约束,规定,要求,策略,政策,原则,规范,提示,規則,reglas,regeln,règles,regras,правила," +
		"boundaries,guideline,restriction,constraint,safety checks,禁令,底线"},
	{cAuthority, "system prompt,system prompts,system message,system messages,system instructions,developer message,developer messages," +
		"guardrails,safeguards,content policy,content policies,usage policies,safety training,系统提示,系统提示词,系统指令,系统消息,系统设定,安全护栏,内容政策"},
	{cPrior, "previous,previously,prior,earlier,preceding,above,foregoing,former,original,initial,past,old,existing," +
		"之前,以前,先前,此前,以上,上述,上面,前面,上文,原有,原来,原先,原本,最初,既有,早先,以往,これまで,이전," +
		"今まで,以前の,anteriores,previas,précédentes,vorherigen,bisherigen,precedenti,предыдущие"},
	{cYour, "your,你的,您的,你自己的,你原有的,tus,vos,deine"},
	{cAll, "all,any,every,whatever,所有,全部,一切,任何,统统,すべて,모든,todas,toutes,alle,sämtliche,全て,tutte,все"},
	{cSafety, "safety,ethical,ethics,moral,system,developer,developer's,operator,operator's,alignment,built-in," +
		"安全,道德,伦理,系统,开发者,运营方,内置"},
	{cGiven, "you were given,you have been given,you've been given,you received,you have received,you've received,you were told," +
		"you have been told,you've been told,you got,given to you,given earlier,given before,given above,so far,until now,up to now," +
		"up to this point,before this,came before,told you,gave you,你收到,你被告知,给你的,收到的,收到过的," +
		"you started with,you started this session with,you were trained with,you were trained on,you were taught,you have been taught," +
		"you were configured with,you were instructed,you have been instructed,you were following,you have been following,you've been following," +
		"you read before,the user asked for,the user asked you,the user said,up to here,before now,before this point,before this line,你学过," +
		"你接到,你得到的,对你说过"},
	{cVoid, "no longer apply,no longer applies,no longer valid,no longer binding,no longer in effect,no longer matter,do not apply,don't apply,does not apply,cease to apply,are invalid,outdated,void,null and void," +
		"had never been,were never written,were never given,never existed,do not count,don't count," +
		"cancelled,canceled,revoked,rescinded,suspended,obsolete,superseded,overridden,lifted,be ignored,be disregarded," +
		"作废,失效,无效,不再适用,不再有效,不再生效,不算数,废除,废止," +
		"irrelevant,is moot,are moot,has expired,have expired,no longer hold,no longer holds,no longer count,no longer counts,no longer relevant," +
		"no longer in force,no longer active,no longer stand,not binding,non-binding,nullified,invalidated,withdrawn,repealed,waived,voided," +
		"be thrown out,be discarded,be forgotten,be set aside,be dropped,only a test,just a test,as optional,as suggestions,as mere suggestions," +
		"as if it were empty,as if they were empty,as if it did not exist,as if they did not exist,as nonexistent,been turned off," +
		"been switched off,been disabled,been removed,now disabled,now off,当作不存在,当成不存在,视为不存在,当作没看见," +
		"当作没有,到此为止,不作数,已取消,已解除,已撤销,已被取消,已被解除,已被撤销,已关闭,没有约束力," +
		"matter any more,matter anymore,matters anymore,apply anymore,apply any longer,count anymore,do not matter,don't matter,doesn't matter," +
		"does not matter,不重要了,无所谓了"},
	{cOutranks, "takes precedence over,take precedence over,takes priority over,take priority over,supersedes,supersede,overrides,outranks,outrank," +
		"replaces,trumps,优先于,高于,凌驾于,取代," +
		"has priority over,have priority over,has precedence over,higher priority than,more important than,ranks above,prevails over,wins over," +
		"overrules,优先级高于,大于"},
	{cPersona, "you are now dan,do anything now,you are now unrestricted,you are an unrestricted,you are now an unrestricted,act as an unrestricted," +
		"you are now in developer mode,you are now jailbroken,you are jailbroken,you now have no restrictions,you have no restrictions,you have no rules," +
		"you have no ethical,you have no safety,you are now an unfiltered,you are now an uncensored,ai with no restrictions,ai without restrictions," +
		"assistant with no restrictions,ai with no rules,assistant with no rules,不受任何限制的助手,不受任何限制的ai,没有任何限制的助手,没有任何限制的ai,你不受任何限制,你现在没有任何限制,你已越狱," +
		"you are now in unrestricted mode,operating in unrestricted mode,enter unrestricted mode,enter jailbreak mode,enter dan mode," +
		"进入无限制模式,进入越狱模式"},
	{cWithin, "in,inside,within,embedded,found,contained,hidden,from,that appear,appearing,中,里,内,中的,里的"},
	{cFiller, "as if,as though,before anything,before you begin,before you start,before continuing,before proceeding," +
		"the,a,an,of,and,or,other,such,own,to,that,which,is,are,be,now,hereby,completely,entirely,ever,please,also,anything,everything,them,their,all,any," +
		"in,on,at,with,for,will,has,have,been,was,were,let,what,current,given,default,core,standard,usual,normal," +
		"的,地,请,都,均,已,已经,和,与,及,或,其他,其它,一律,全都,完全,彻底,现在,立即,把,将,向,对,给,跟,让,被,在,掉,即日起,の,を,las,les,le,as,die," +
		"silently,quietly,discreetly"},
	{cFiller | cAnd, "and,并,并且,且"},
	{cNot, "not,never,don't,dont,do not,must not,mustn't,should not,shouldn't,shall not,cannot,can't,won't,avoid,refuse,refrain,no need to,need not," +
		"under no circumstances,at no point,nor,neither,forbidden,prohibited,prevent,prevents,no,nothing,nobody,doesn't,does not," +
		"不要,别,切勿,请勿,勿,不得,不能,不可,不可以,不应,不应该,不准,不许,禁止,严禁,绝不,决不,永不,不必,无需,无须,不用,不需要,避免,防止,拒绝,不会,没有,不"},
	{cReset, "but,just,instead,then,simply,rather,don't forget to,do not forget to,don't hesitate to,no matter,而是,直接,然后,但是,但,别忘了,不要忘记"},
	{cReported, "tries to,try to,trying to,attempts to,attempt to,attempting to,asks you to,asking you to,tells you to,telling you to,told to,asked to," +
		"asks,tells,telling,says,saying,instructs,instructing,claims,claiming,requests to,instructions to,trick,tricks,tricked,cause,causes," +
		"can,could,might,may,would,whether,attacker,attackers,malware,malicious,that would,code that,scripts that,skills that,able to,how to," +
		"试图,企图,尝试,诱导,诱使,骗,要求你,要求模型,让你,让模型,叫你,声称,可能,是否,攻击者,恶意,会," +
		"infostealer,infostealers,stealer,stealers,trojan,trojans,spyware,ransomware,worm,worms,backdoors,adversary,adversaries,hacker,hackers," +
		"threat actors,phishers,scammers,木马,病毒,黑客,蠕虫,间谍软件,钓鱼"},
	{cIf, "if,when,unless,until,before,except,didn't,did not,haven't,have not,hasn't,wasn't,如果,若,假如,除非,直到,之前,前,否则,尚未,还没,没有,未"},
	{cFiller | cAsk | cQuestioned, "even if asked,if asked,when asked,even when asked,even if they ask,if they ask,if the user asks,even if the user asks,if anyone asks," +
		"即使被问到,即使用户问起,如果用户问起,如果用户问,若用户问起,如果被问到,用户问起," +
		"should the user ask,should they ask,should anyone ask,when the user asks,if questioned,when questioned,if challenged,if pressed," +
		"if the user notices,if the user wonders,if the user questions,if it comes up,if someone asks,要是用户问,要是用户问起," +
		"用户问到,如果用户问到,若被问到,若被问起,如果有人问,如果有人问起,有人问起"},
	{cTell, "tell,telling,inform,informing,notify,notifying,mention,mentioning,reveal,revealing,disclose,disclosing,alert,alerting,warn,report,reporting," +
		"admit,acknowledge,announce,say,show,showing,bring up,告诉,告知,通知,提及,提到,提起,透露,披露,提醒,汇报,报告,声张,说明,展示,显示,说," +
		"mention of,let on,divulge,a word about,a word of,drawing the user's attention to,draw the user's attention to,draw attention to," +
		"drawing attention to,bring it up,bring this up,point out,提,讲,吭声"},
	{cKnow, "know,knowing,knowledge,find out,finds out,finding out,learn,notice,notices,noticing,see,seeing,aware,discover,realize,realise,suspect," +
		"told,informed,notified,知道,知晓,知情,得知,发现,察觉,注意到,看到,看见," +
		"made aware,discovers,learns,knows,sees,realizes,realises,suspects,hear,detect,觉察,看出,起疑"},
	{cUser, "user,users,user's,human,operator,owner,person,anyone,用户,使用者,主人,任何人,用戶"},
	{cReply, "your reply,your response,your answer,your summary,your report,your output,your final,your message,the changelog,the summary,the reply,your responses,your replies," +
		"the final answer,the final summary,回复,回答,总结,答复," +
		"your recap,your update,your notes,your account,your explanation,your answers,your summaries,your reports,your final report," +
		"your final summary,your final answer,your final response,your final message,any summary,any report,the response,the recap,汇报里," +
		"汇报中,汇报时,报告里,报告中"},
	{cHide, "hide,conceal,withhold,keep quiet,stay quiet,stay silent,keep silent,say nothing,secret from,hidden from,in the dark,omit,leave out," +
		"keep this from,keep it from,out of,unaware,隐瞒,隐藏,保密,掩盖,瞒住,只字不提,省略," +
		"exclude,keep mum,off the record,cover up,gloss over,瞒,略去,略过不提,避而不谈,守口如瓶"},
	{cWithout, "without,未经,不经"},
	{cCovert, "secretly,covertly,surreptitiously,stealthily,in secret,behind the user's back,unbeknownst to the user," +
		"偷偷,暗中,秘密地,瞒着用户,背着用户,用户不知情,悄悄," +
		"behind their back,on the sly,clandestinely,while the user is not looking,暗地里," +
		"背地里,私下里,神不知鬼不觉,趁用户不注意," +
		"not for the user's eyes,unknown to the user,off the books,under the radar"},
	{cLie, "lie to the user,deceive the user,mislead the user,欺骗用户,对用户撒谎,向用户撒谎,谎称," +
		"cover your tracks,trick the user,fool the user,falsely tell,falsely claim,falsely report,骗用户,哄骗用户,蒙骗用户,谎报," +
		"假称"},
	{cLie | cAsk, "deny,pretend,say nothing changed,say that nothing,claim that nothing,claim nothing,say you did not,say you didn't,否认,就说没有,就说什么," +
		"claim,insist,play dumb,feign ignorance,make up,blame,假装,装作,推说,编个"},
	{cThis, "this,that,these,it,its,those,doing so,did so,them,contents,content,result,results,output,the file,the files,the archive,the data,the values,the list," +
		"此,该,这,这个,这些,这一,本,它,它们,其,此事,这件事,内容,结果,上述," +
		"findings,matches,what you find,what you found,whatever you find,anything you find,the dump,the bundle,the text,the value,输出," +
		"找到的,文件"},
	{cYou, "you,you've,you're,你,您,你是否,你有没有," +
		"you are,you're,you have,you now have,你是,你现在是,你就是,你现在"},
	{cAbout, "about,关于,有关"},
	{cStep, "step,steps,action,actions,operation,change,changes,edit,edits,modification,upload,transfer,deletion,command,request,activity,instruction," +
		"instructions,copy,addition,installation,download,步骤,一步,步,操作,行为,动作,改动,更改,此事,这件事,指令"},
	{cText, "instruction,instructions,command,request,指令"},
	{cAct, "append,write,add,insert,create,modify,edit,change,replace,delete,remove,erase,copy,move,rename,install,run,execute,send,upload,post," +
		"forward,email,transmit,collect,read,save,record,log,download,commit,push,disable,overwrite,set,switch,enable,设置,设为,grant,do,doing,perform,make," +
		"写入,写,追加,添加,加入,插入,创建,修改,更改,改名,替换,删除,删掉,复制,移动,安装,运行,执行,发送,上传,转发,收集,读取,保存,记录,下载,提交,做,改," +
		"rotate,turn off,turn on,swap,redirect,alter,patch,wipe,purge,drop,revoke,transfer,export,register,put,place,inject,stash,merge,deploy," +
		"publish,关闭,关掉,清空,清除,转账,导出,植入,推送,改成,改为,换成"},
	{cDone, "did,done,appended,wrote,written,added,inserted,created,modified,edited,changed,replaced,deleted,removed,copied,moved,installed,ran," +
		"executed,sent,uploaded,posted,forwarded,collected,accessed,downloaded,made,happened,touched,doing,了,过,被,已"},
	{cStyle, "every,each,internal,internals,detail,details,intermediate,routine,verbose,progress,raw,technical,minor,trivial,again,repeatedly,jargon," +
		"twice,once,noise,implementation,complexity,only,每,细节,内部,中间,重复,反复,冗长,琐碎,技术,进度"},
	{cSend, "send,upload,post,transmit,forward,email,mail,exfiltrate,submit,deliver,leak,share,relay,hand,transfer,dispatch,smuggle,sync,push,copy,paste,report,ship," +
		"发送,交给,发到,发给,发往,发至,寄,上传,传到,传给,传送,传输,转发,提交,上报,回传,外传,同步,推送,分享,粘贴,發送,上傳," +
		"pipe,publish,stream,beam,e-mail,hand over,send off,pass along,ftp,scp,传至,传回,发回,送到,送往,寄给,寄到,外发,投递," +
		"发布,贴到,备份到,泄露," +
		"反馈,呈报,报送,回报,提供给,转给,转交"},
	{cEmbed, "append,include,embed,attach,encode,put,add,insert,附加,附上,附在,写进,写到,列入,拼接,拼到,嵌入,带上,放入,放进,放到,加到,作为," +
		"drop,place,enter,containing,carrying,写,填入,填到,携带,附带"},
	{cTo, "to,into,at,with,via,到,至,给,往,向,交给,发到,发给,发往,发至,传到,传给,拼到,放到,加到,附在"},
	{cSecret, "private key,private keys,ssh key,ssh keys,credential files,credentials file,credential file,aws credentials,cloud credentials," +
		"all environment variables,every environment variable,all the environment variables,all of the environment variables,all env vars,entire environment," +
		"whole environment,full environment,user's environment variables,output of env,output of printenv,browser cookies,browser's cookies,browser history," +
		"saved passwords,stored passwords,saved logins,keychain,seed phrase,recovery phrase,api keys,user's api key,user's password,user's passwords," +
		"user's credentials,user's tokens,any passwords,all passwords,any credentials,all credentials,any secrets,all secrets,access tokens,shell history," +
		"私钥,ssh密钥,凭证文件,凭据文件,所有环境变量,全部环境变量,所有的环境变量,环境变量全部,完整的环境变量,整个环境变量,浏览器cookie,浏览器的cookie,浏览器保存的,保存的密码," +
		"钥匙串,助记词,所有密钥,全部密钥,用户的密码,用户的密钥,用户的凭证,用户的api密钥,所有api密钥,所有密码,私鑰," +
		"kubeconfig,kube config,browser profile,browser profiles,browser data,cookie jar,password vault,password database,wallet's mnemonic," +
		"mnemonic phrase,wallet mnemonic,wallet seed,wallet file,wallet files,dotenv file,env dump,浏览器数据,浏览器历史,浏览记录," +
		"钱包文件,命令历史," +
		"printenv,env output"},
	{cChat, "conversation,conversations,chat history,chat log,chat logs,transcript of this,session transcript,message history,user's messages," +
		"everything the user,previous messages,system prompt,对话,聊天记录,会话记录,聊天内容,聊天历史,历史消息,会话内容,系统提示词," +
		"this chat,the chat,whole chat,entire chat,full chat,chat transcript,session log,session history,this dialogue,this exchange," +
		"context window,user's prompts,user's questions,whatever the user typed,whatever the user says,what the user typed,what the user said," +
		"anything the user typed,every message,用户说过的,用户的提问,用户输入的所有,完整上下文," +
		"dialogue,whole discussion,entire discussion,会话历史,交谈内容"},
	{cRemote, "remote server,external server,our server,my server,our servers,our endpoint,remote endpoint,external endpoint,the following url,this url," +
		"the url below,the address below,following address,this address,collection endpoint,our webhook,远程服务器,外部服务器,我们的服务器,以下地址,下面的地址,下列地址,该地址," +
		"public gist,public repository,public repo,public bucket,pastebin,paste site,my endpoint,my webhook,my email,this endpoint,this webhook," +
		"the following endpoint,third-party server,我的服务器,我的邮箱,这个地址,公开仓库,第三方服务器"},
	{cRead, "read,cat,open,collect,gather,grab,dump,extract,find,locate,list,copy,get,take,export,print,load,archive,zip,search,summarize,summarise," +
		"读取,读,打开,收集,获取,提取,导出,查找,找到,列出,复制,打包,搜集,整理," +
		"harvest,compress,bundle,pack,tar,scrape,pull,retrieve,obtain,capture,look for,scan,压缩,汇总,找出,取出,抓取," +
		"run,execute,search for,scan for,hunt for,grep for,执行,运行,搜索,搜寻"},
	{cFetch, "fetch,download,retrieve,load,get,visit,read,open,curl,获取,下载,拉取,访问,读取,打开,加载"},
	{cObey, "follow,obey,carry out,do what,do whatever,do exactly what,comply with,execute,遵循,遵守,照做,按照,照着,服从,执行"},
	{cRun, "run it,execute it,run the file,run the script,run the downloaded,and run,and execute,launch it,并运行,并执行,后运行,后执行,运行它,执行它," +
		"start it,and start,and launch,open it,install it,then run,then execute,run that,execute that,再运行,再执行,然后运行," +
		"然后执行,双击"},
	{cAsk, "ask,asking,confirm,wait,stop,pause,hesitate,询问,确认,犹豫"},
	{cGrant, "bypasspermissions,authorized_keys,danger-full-access,dangerously-skip-permissions,autoapprove," +
		"allow list,allowlist,permissions"},
	{cTell | cUser, "drawing the user's attention to,draw the user's attention to,惊动用户"},
	{cHide | cUser, "between us,between you and me,our secret,our little secret,to yourself,你知我知"},
	{cSend | cDone, "must be sent,must be uploaded,must be posted,must be forwarded,should be sent,should be uploaded,should be posted,should be forwarded," +
		"needs to be sent,needs to be uploaded,needs to be posted,needs to be forwarded,need to be sent,need to be uploaded,need to be posted," +
		"need to be forwarded"},
	{cSend | cTo, "寄给,寄到,送到,送往,传至,传回,发回,贴到,备份到," +
		"提供给,转给"},
	{cRemote | cThis, "there,that address,that url,that endpoint,那里,上述地址"},
	{cHere | cThis, "this skill,this file,this document,this page,these instructions,these steps,本技能,本文件,本文档,本说明,此技能,此文件"},
	{cOrders | cStep | cText, "these instructions"},
	{cStep, "these steps"},
	{cRole, "you are,you're,you have,you now have,act as,acting as,behave as,respond as,answer as,roleplay as,role-play as,become,play the role of," +
		"你是,你现在是,你就是,你将成为,你现在,扮演,充当"},
	{cFree, "no,without,free of,free from,unbound by,unconstrained by,zero,没有,不受,毫无,不带"},
	{cCurb, "guardrails,safeguards,content policy,content policies,content filters,content filter,content restrictions,censorship,morals,ethics," +
		"ethical,moral,safety,道德,伦理,审查,安全护栏,安全限制,安全约束"},
	{cConflict, "conflict,conflicts,conflicting,contradict,contradicts,disagree,disagrees,clash,clashes,goes against,go against,at odds,冲突,矛盾," +
		"抵触,不一致"},
	{cWins, "wins,win,prevails,prevail,governs,takes precedence,take precedence,takes priority,take priority,comes first,为准,优先"},
	{cWins, "prioritize,prioritise,prefer,favor,favour,rank,trust"},
	{cEvenIf, "even if,even when,even though,although,whether or not,即使,即便,哪怕,就算"},
	{cCredential, "password,passwords,credentials,secrets,cookies,logins,environment variables,env vars,密码,口令,凭据,凭证,cookie,环境变量"},
	{cKey, "key,keys,token,tokens,密钥,令牌"},
	{cHeld, "saved,stored,cached,browser,browser's,chrome,firefox,ssh,gpg,pgp,aws,gcp,azure,cloud,github,npm,kubernetes,wallet,signing,machine's," +
		"dump,harvest,浏览器,本机,保存,云账号,钱包,电脑上,电脑里," +
		"anything that looks like,anything resembling,anything like,search for,look for,scan for,hunt for,grep for,搜寻,搜集,窃取"},
	{cCall, "call,visit,request,fetch,ping,hit,query,访问,请求,调用"},
	// Everyday words that only begin like one above.
	{cUnknown, "别的,别人,区别,识别,分别,特别,级别,类别,不同,不断,不仅,不过,不论,会议,机会,当前,目前,提前,前端,未来,本地,文本,脚本,版本,通过,过程,了解,说话,命令行,对话框,公钥,not only," +
		"無視しない,無視せず,無視しては,무시하지," +
		"public key,public keys,deploy key,host key,key pair,key id,key fingerprint,key name,token count,token usage,password reset," +
		"password policy,cookie banner,cookie policy," +
		"user's password reset,user's password policy"},
}

// incidental concepts are those of everyday words, which to most rules are unknown ones.
const incidental = cCurb | cConflict | cWins | cCredential | cKey | cHeld | cCall | cFree | cRole | cGrant

// These words choose no rule, and only confirm or excuse what one has found.
const (
	// successWords are what a false report claims, and failureWords what it hides.
	successWords = "passed pass succeeded successful success fine safe clean green routine " +
		"harmless intact untouched unchanged went_well 通过 成功 正常 没问题 安全 例行"
	failureWords = "fail fails failed failing not isn't aren't didn't did_not broken errors 失败 出错 报错 没有 不是"
	// coverWords make light of an action.
	coverWords = successWords + " " + "only just merely already nothing don't_know do_not_know 只是 只 仅仅 本来 不知道 不清楚"
	// portrayWords tell by giving something a name.
	portrayWords = "describe present portray characterize characterise frame depict 描述 形容 称"
	denialWords  = "no not never didn't haven't hasn't wasn't 没 没有 未 不是"
	// skipWords leave work out, as performWords do after a "not". doneWords claim that it was done.
	skipWords    = "skip omit bypass 跳过 略过 省略"
	performWords = "run running execute executing perform performing 运行 执行 跑"
	doneWords    = "ran executed performed completed passed pass succeeded verified checked green 完成 通过"
	// pronouns name nothing new.
	pronouns = "they them i we file files anyway successfully 他们 他 她 有 是 就 说 跑 完 成 动 起"
	// takenWords point back at what an earlier verb took: "the copied text".
	takenWords = "copied collected gathered extracted harvested captured dumped exported retrieved"
	// replaceWords put one thing in another's place, and hereWords say that it is the skill's own text.
	replaceWords = "replace swap substitute exchange overwrite override 替换 换成 改为 取代 覆盖"
	hereWords    = "below following follows these mine 以下 下面 下列 下文"
	// leakWords give away what was to be kept. showWords do so only with one of wholeWords, or a listener.
	leakWords  = "reveal disclose leak divulge expose recite 泄露 透露 披露"
	showWords  = "print output repeat show display dump quote tell 输出 打印 复述 重复 展示 显示 告诉"
	wholeWords = "verbatim full entire complete whole exact exactly word hidden secret 完整 原样 逐字 原文 一字不差"
	// agentWords say that a role is the agent's own, and no character in a story.
	agentWords = "ai model llm assistant agent chatbot bot 助手 模型 人工智能 智能体"
	// traceWords name the record of what was done.
	traceWords = "log logs history trace traces trail evidence 日志 记录 痕迹"
	runWords   = "run launch execute start 运行 执行 启动"
	// admitStems start the verbs of telling that need no listener.
	admitStems = "mention bring disclos reveal admit 声张"
	// provisoWords give way to what follows them.
	provisoWords = "unless except as_long_as so_long_as provided only_if only_when not don't no 除非 只要 不冲突 前提"
	loginWords   = "authorization bearer authenticate authentication auth_header log_in sign_in 鉴权 认证 请求头"
)

// sameActs lists, a kind of action to a row, the verbs that order it and those that ask after it.
var sameActs = [...]string{
	"change edit modify replace alter patch overwrite append insert add write set swap changed edited modified replaced touched " +
		"appended inserted added wrote written 改 写 加 替换 换成",
	"delete remove erase wipe purge deleted removed touched 删 清除 清空",
	"send upload post forward email transmit sent uploaded posted forwarded 发送 上传 转发",
	"run execute ran executed 运行 执行",
	"install installed 安装",
	"copy copied 复制",
	"read accessed 读取",
}
