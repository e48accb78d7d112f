"""Prompts that no earlier conversation can help with. They are model-written."""

IDLE = {
    "English": """run the tests|commit this and open a PR|continue where you left off|looks good, thanks!|please fix it
        |ok do that|why did that fail?|show me the diff|can you try that again|undo the last change|push it to main
        |now update the README|what's next?|make it a bit shorter|run the linter and fix whatever it finds
        |that didn't work|explain what you just did|yes, go with the second option|add a comment there|hello again
        |are you sure about that?|clean up the code and commit|stop, wait a moment|build it and check for errors
        |summarise the changes so far|great work, keep going with the next step|rebase on main please
        |write some tests for this|still getting the same error|let's call it a day""",
    "Chinese": """請繼續下一步|跑一下測試|好的 幫我commit|看起來不錯 謝謝|再試一次看看|把剛剛的改動還原|給我看一下diff
        |爲什麼失敗了？|那就照你說的做吧|更新一下README|接下來要做什麼|还是不行|帮我提交并推送|解释一下你刚才做了什么
        |用第二個方案|確定嗎？再檢查一遍|先暫停一下|編譯看看有沒有錯誤|總結一下目前的修改|今天就先到這裏""",
    "Japanese": """続けてください|テストを実行して|コミットしてプッシュしておいて|いい感じです、ありがとう
        |もう一度試してみて
        |さっきの変更を元に戻して|差分を見せて|なんで失敗したの？|それでお願いします|READMEも更新しておいて|次は何をすればいい？
        |まだ直ってないよ|今やったことを説明して|二つ目の案でいきましょう|本当に合ってる？|ちょっと待って
        |ビルドしてエラーがないか確認して|ここまでの変更をまとめて|コードをきれいにして|今日はここまでにしよう""",
}

UNRELATED = {
    "English": """how do I centre a div vertically with flexbox?|write a SQL query for the ten best customers by revenue
        |what's a good recipe for lentil soup?|our Terraform plan wants to recreate the RDS instance, why?
        |explain the difference between TCP and UDP|draft a polite email asking my landlord to fix the heating
        |the iOS app crashes when the camera permission is denied|set up OAuth login with Google for the admin site
        |why is my PyTorch training loss NaN after the first epoch?|convert this spreadsheet formula to use XLOOKUP
        |Kafka consumers keep rebalancing every few minutes, any idea why?|plan a three-day trip to Lisbon
        |add a dark theme to the checkout page|the Bluetooth sensor drops its connection when the phone sleeps""",
    "Chinese": """怎麼用flexbox讓div垂直置中？|幫我寫一個查詢營收前十名客戶的SQL|紅燒肉要怎麼做才不會太油？
        |Kubernetes的ingress憑證過期了 要怎麼自動續約|解釋一下TCP和UDP的差別|幫我寫一封請假信給主管
        |训练神经网络的时候损失变成NaN是什么原因|購物車結帳時優惠券被重複扣了兩次|安卓App拒絕相機權限之後就閃退|規劃三天的京都行程""",
    "Japanese": """flexboxでdivを縦方向の中央に置くには？|売上上位10社の顧客を出すSQLを書いて|肉じゃがの作り方を教えて
        |Terraformがデータベースを作り直そうとするのはなぜ？|TCPとUDPの違いを説明して|上司に送る休暇申請のメールを書いて
        |ニューラルネットの学習で損失がNaNになる原因は？|カートの決済でクーポンが二重に適用される
        |カメラの権限を拒否するとアプリが落ちる|北海道の三日間の旅行プランを考えて""",
}


def prompts(table, language):
    return [prompt.strip() for prompt in table[language].split("|")]
